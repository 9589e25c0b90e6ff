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

// daemonSetDeletions keeps a DaemonSet's own rollout within its maxUnavailable. Its controller picks at random,
// and so has soon asked for every pod.
func (s snapshot) daemonSetDeletions(requests []*corev1.Pod, deletionStates map[types.UID]deletionState) {
	set := workload.Of(s.daemonSet)
	spare := set.MaxUnavailable(&refit.InPlaceRolloutSpec{}) - set.Replicas
	for _, pod := range s.pods {
		if s.serves(pod) {
			spare++
		}
	}
	for _, pod := range requests {
		switch {
		case controllerOf(pod) != s.daemonSet.UID:
		case s.misplaced(pod) || s.doubled(pod):
			deletionStates[pod.UID] = due
		case hold.Held(s.daemonSet), s.daemonSet.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType:
		case s.daemonHash == "":
			deletionStates[pod.UID] = undecided
		case pod.Labels[appsv1.ControllerRevisionHashLabelKey] == s.daemonHash:
		case !s.serves(pod) || spare > 0:
			deletionStates[pod.UID] = due
		// Another pod has gone down since this one's turn came.
		case podupdate.Leaving(pod):
			deletionStates[pod.UID] = undecided
		default:
			deletionStates[pod.UID] = queued
		}
		// A leaving pod uses up the budget even while it serves, and before its gate has closed.
		if deletionStates[pod.UID] == due && s.serves(pod) {
			spare--
		}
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
	// A selector that does not parse matches no node for the DaemonSet's controller either.
	matches, _ := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: s.daemonSet.Spec.Template.Spec}).
		Match(&corev1.Node{ObjectMeta: node})
	return !matches
}

// doubled reports whether the node has another pod of the same revision, which is staying.
func (s snapshot) doubled(pod *corev1.Pod) bool {
	return slices.ContainsFunc(s.pods, func(other *corev1.Pod) bool {
		return other.Spec.NodeName == pod.Spec.NodeName && podhealth.Active(other) && !deletionRequested(other) &&
			other.Labels[appsv1.ControllerRevisionHashLabelKey] == pod.Labels[appsv1.ControllerRevisionHashLabelKey]
	})
}
