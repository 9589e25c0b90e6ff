package lifecycle

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/workload"
)

// daemonSetDeletions judges the deletion requests for a DaemonSet's pods, and keeps its own rolling update within
// maxUnavailable. The DaemonSet controller picks pods at random each time it is refused, so it has soon requested the
// deletion of every pod.
func (s snapshot) daemonSetDeletions(requests []*corev1.Pod, states map[types.UID]deletionState) {
	daemonSet := workload.Of(s.daemonSet)
	// spare is how many more available pods may be deleted.
	spare := daemonSet.MaxUnavailable(&refit.InPlaceRolloutSpec{}) - daemonSet.Replicas
	for _, pod := range s.pods {
		if s.serves(pod) {
			spare++
		}
	}
	for _, pod := range requests {
		states[pod.UID] = s.daemonSetDeletion(pod, spare)
		// A pod counts against maxUnavailable as soon as it is due, even though it is still available.
		if states[pod.UID] == due && s.serves(pod) {
			spare--
		}
	}
}

func (s snapshot) daemonSetDeletion(pod *corev1.Pod, spare int) deletionState {
	switch {
	case controllerOf(pod) != s.daemonSet.UID:
		return unwanted
	case s.misplaced(pod) || s.doubled(pod):
		return due
	case hold.Held(s.daemonSet), s.daemonSet.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType:
		return unwanted
	case s.daemonHash == "":
		return undecided
	case pod.Labels[appsv1.ControllerRevisionHashLabelKey] == s.daemonHash:
		return unwanted
	case !s.serves(pod) || spare > 0:
		return due
	// Another pod has gone down since this one became due. Leave this one as it is until there is a spare again.
	case podupdate.InPreDelete(pod):
		return undecided
	default:
		return queued
	}
}

// serves reports whether the DaemonSet's controller counts the pod as available.
func (s snapshot) serves(pod *corev1.Pod) bool {
	ready := podhealth.Condition(pod, corev1.PodReady)
	minReady := time.Duration(s.daemonSet.Spec.MinReadySeconds) * time.Second
	return podhealth.Active(pod) && ready != nil && ready.Status == corev1.ConditionTrue &&
		(minReady == 0 || !ready.LastTransitionTime.Add(minReady).After(s.now))
}

// misplaced reports whether the DaemonSet no longer wants a pod on this one's node.
func (s snapshot) misplaced(pod *corev1.Pod) bool {
	node, exists := s.nodes[pod.Spec.NodeName]
	if !exists {
		return true
	}
	// A selector that does not parse matches no node, here as in the DaemonSet controller.
	matches, _ := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: s.daemonSet.Spec.Template.Spec}).
		Match(&corev1.Node{ObjectMeta: node})
	return !matches
}

// doubled reports whether the pod's node has another pod of the same revision, whose deletion was not requested.
func (s snapshot) doubled(pod *corev1.Pod) bool {
	return slices.ContainsFunc(s.pods, func(other *corev1.Pod) bool {
		return other.Spec.NodeName == pod.Spec.NodeName && podhealth.Active(other) && !deletionRequested(other) &&
			other.Labels[appsv1.ControllerRevisionHashLabelKey] == pod.Labels[appsv1.ControllerRevisionHashLabelKey]
	})
}
