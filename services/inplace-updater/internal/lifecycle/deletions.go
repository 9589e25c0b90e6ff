package lifecycle

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"refit.dev/shared/hold"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
)

// deletionState is the decision on a request to delete a pod.
type deletionState int

const (
	// unwanted means that the workload has no reason to delete the pod.
	unwanted deletionState = iota
	// queued means that it has a reason, but enough other pods are being deleted already.
	queued
	// undecided means that the workload's controller has to catch up first. The pod stays as it is.
	undecided
	// due means that the pod is deleted as soon as its hook allows.
	due
)

// deletionStates decides on each request. Pods that are already in PreparingDelete come first, so that the hook's
// controller is not switched from one pod to another.
func (s snapshot) deletionStates() map[types.UID]deletionState {
	requests := s.requests()
	slices.SortFunc(requests, func(a, b *corev1.Pod) int {
		return cmp.Or(
			trueFirst(podupdate.InPreDelete(a), podupdate.InPreDelete(b)),
			requestedAt(a).Compare(requestedAt(b)),
			cmp.Compare(a.Name, b.Name),
		)
	})
	deletionStates := map[types.UID]deletionState{}
	switch {
	case s.statefulSet != nil:
		for _, pod := range requests {
			deletionStates[pod.UID] = statefulSetDeletion(s.statefulSet, pod)
		}
	case s.daemonSet != nil:
		s.daemonSetDeletions(requests, deletionStates)
	default:
		s.replicaSetDeletions(requests, deletionStates)
		return deletionStates
	}
	for _, pod := range requests {
		if beingReplaced(pod) {
			deletionStates[pod.UID] = due
		}
	}
	return deletionStates
}

// beingReplaced reports whether the rollout is replacing this StatefulSet or DaemonSet pod. It has checked the
// disruption budgets already.
func beingReplaced(pod *corev1.Pod) bool {
	records, _ := podupdate.Read(pod)
	for _, record := range records {
		if record.Wait() == podupdate.DrainingForRemoval {
			return true
		}
	}
	return false
}

// requests lists the pods whose deletion was requested and blocked. If the hook has been removed there are none, since
// admission then lets the workload's controller delete the pods itself.
func (s snapshot) requests() []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(s.pods), func(pod *corev1.Pod) bool {
		return s.hooks.PreDelete == nil || !deletionRequested(pod) || !podhealth.Active(pod)
	})
}

// trueFirst is a comparison that sorts true before false.
func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}

func controllerOf(pod *corev1.Pod) types.UID {
	return ptr.Deref(metav1.GetControllerOfNoCopy(pod), metav1.OwnerReference{}).UID
}

// replicaSetDeletions allows as many deletions in each ReplicaSet as it has pods too many.
func (s snapshot) replicaSetDeletions(requests []*corev1.Pod, deletionStates map[types.UID]deletionState) {
	active, going := map[types.UID]int32{}, map[types.UID]int32{}
	for _, pod := range s.pods {
		if podhealth.Active(pod) {
			active[controllerOf(pod)]++
		}
	}
	for _, pod := range requests {
		owner := s.replicaSets[controllerOf(pod)]
		if owner == nil {
			continue
		}
		surplus := active[owner.UID] - ptr.Deref(owner.Spec.Replicas, 1)
		switch {
		case going[owner.UID] < surplus:
			deletionStates[pod.UID] = due
			going[owner.UID]++
		case surplus > 0:
			deletionStates[pod.UID] = queued
		}
	}
}

// statefulSetDeletion judges one request by itself. No count is needed, since the StatefulSet controller always
// requests the same pod until it is gone.
func statefulSetDeletion(set *appsv1.StatefulSet, pod *corev1.Pod) deletionState {
	ordinal, err := strconv.Atoi(strings.TrimPrefix(pod.Name, set.Name+"-"))
	index := ordinal - int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
	strategy := set.Spec.UpdateStrategy
	partition := ptr.Deref(ptr.Deref(strategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{}).Partition, 0)
	switch {
	case err != nil || controllerOf(pod) != set.UID:
		return unwanted
	case index < 0 || index >= int(ptr.Deref(set.Spec.Replicas, 1)):
		return due
	case hold.Held(set) || strategy.Type == appsv1.OnDeleteStatefulSetStrategyType || index < int(partition):
		return unwanted
	case set.Status.ObservedGeneration != set.Generation:
		return undecided
	case pod.Labels[appsv1.ControllerRevisionHashLabelKey] != set.Status.UpdateRevision:
		return due
	default:
		return unwanted
	}
}
