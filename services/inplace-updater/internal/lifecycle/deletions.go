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

// deletionState is what becomes of a request to delete a pod.
type deletionState int

const (
	// unwanted is a pod that its workload has no reason to delete.
	unwanted deletionState = iota
	// queued has one, but as many other pods are going as the workload wants gone at once.
	queued
	// undecided stays as it is, until more is known.
	undecided
	// due goes, once its hook lets it.
	due
)

// deletionStates judges each request. The pods that are leaving come first, so that a hook's owner is not sent
// from one pod to another.
func (s snapshot) deletionStates() map[types.UID]deletionState {
	requests := s.requests()
	slices.SortFunc(requests, func(a, b *corev1.Pod) int {
		return cmp.Or(
			trueFirst(podupdate.Leaving(a), podupdate.Leaving(b)),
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

// beingReplaced reports whether the rollout has taken a set's pod in order to replace it, within its own budgets.
func beingReplaced(pod *corev1.Pod) bool {
	records, _ := podupdate.Read(pod)
	for _, record := range records {
		if record.Draining && record.Removing {
			return true
		}
	}
	return false
}

// requests lists the pods whose deletion is being held. With the hook gone, admission lets the workload's
// controller delete them itself.
func (s snapshot) requests() []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(s.pods), func(pod *corev1.Pod) bool {
		return s.hooks.PreDelete == nil || !deletionRequested(pod) || !podhealth.Active(pod)
	})
}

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

// replicaSetDeletions lets as many pods of a ReplicaSet go as it has too many.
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
		switch surplus := active[owner.UID] - ptr.Deref(owner.Spec.Replicas, 1); {
		case going[owner.UID] < surplus:
			deletionStates[pod.UID] = due
			going[owner.UID]++
		case surplus > 0:
			deletionStates[pod.UID] = queued
		}
	}
}

// statefulSetDeletion needs no count, since a StatefulSet always asks for the same pods.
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
