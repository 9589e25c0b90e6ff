package podupdate

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podhealth"
)

// ReadinessGate is the condition that takes a pod out of its Services for an update.
const ReadinessGate corev1.PodConditionType = "InPlaceUpdateReady"

// HasReadinessGate reports whether pod can be drained. A gate can only be added when a pod is created.
func HasReadinessGate(pod *corev1.Pod) bool {
	return slices.Contains(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: ReadinessGate})
}

func readinessGateClosed(pod *corev1.Pod) bool {
	gate := podhealth.Condition(pod, ReadinessGate)
	return gate != nil && gate.Status == corev1.ConditionFalse
}

// ReadinessGateStatus returns what the pod's gate should be now.
func ReadinessGateStatus(pod *corev1.Pod, records Records) corev1.ConditionStatus {
	// A pod that is older than its hook's markPodNotReady has only this gate.
	if unreadyForPreDelete(pod) && !HasSharedReadinessGate(pod) {
		return corev1.ConditionFalse
	}
	for _, record := range records {
		// An open gate is closed only for a drain, never because a container failed later.
		if record.ClosesReadinessGate && (record.Draining || (readinessGateClosed(pod) && record.Underway(pod))) {
			return corev1.ConditionFalse
		}
	}
	return corev1.ConditionTrue
}

// Returning reports whether pod is unready only because of its gate, or because the kubelet has yet to
// see the gate open, and until when that is a likely reason.
func Returning(pod *corev1.Pod) (until time.Time, returning bool) {
	gate, containers, ready := podhealth.Condition(
		pod,
		ReadinessGate,
	), podhealth.Condition(
		pod,
		corev1.ContainersReady,
	), podhealth.Condition(
		pod,
		corev1.PodReady,
	)
	if gate == nil || containers == nil || ready == nil || containers.Status != corev1.ConditionTrue ||
		ready.Status == corev1.ConditionTrue {
		return time.Time{}, false
	}
	until = gate.LastTransitionTime.Time
	if containers.LastTransitionTime.After(until) {
		until = containers.LastTransitionTime.Time
	}
	if shared := podhealth.Condition(pod, SharedReadinessGate); shared != nil && shared.LastTransitionTime.After(until) {
		until = shared.LastTransitionTime.Time
	}
	return until.Add(time.Minute), true
}

// DrainEnds returns when a pod will have been out of its Services for grace. It reports false if
// the pod has not been seen to leave them.
func DrainEnds(pod *corev1.Pod, grace time.Duration) (time.Time, bool) {
	ready := podhealth.Condition(pod, corev1.PodReady)
	switch {
	case !readinessGateClosed(pod) || (ready != nil && ready.Status == corev1.ConditionTrue):
		return time.Time{}, false
	case ready == nil || grace == 0:
		return time.Time{}, true
	default:
		// The transition time is cut to whole seconds, so it may be almost one too early.
		return ready.LastTransitionTime.Add(time.Second + grace), true
	}
}
