package podupdate

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podhealth"
)

// ReadinessGate is the pod condition with which Refit drains a pod. While it is false ("closed"), the kubelet reports
// the pod unready, and the pod leaves its Services. The name is OpenKruise's.
// https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#pod-readiness-gate
const ReadinessGate corev1.PodConditionType = "InPlaceUpdateReady"

// HasReadinessGate reports whether pod can be drained. A readiness gate can be added only when a pod is created.
func HasReadinessGate(pod *corev1.Pod) bool {
	return slices.Contains(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: ReadinessGate})
}

func readinessGateClosed(pod *corev1.Pod) bool {
	gate := podhealth.Condition(pod, ReadinessGate)
	return gate != nil && gate.Status == corev1.ConditionFalse
}

// ReadinessGateStatus returns the status that the pod's ReadinessGate condition should have now.
func ReadinessGateStatus(pod *corev1.Pod, records Records) corev1.ConditionStatus {
	// A preDelete hook's markPodNotReady normally uses SharedReadinessGate. A pod that was created before that setting
	// lacks it, so this readiness gate is closed instead.
	if unreadyForPreDelete(pod) && !HasSharedReadinessGate(pod) {
		return corev1.ConditionFalse
	}
	for _, record := range records {
		// Only a drain closes the readiness gate, which then stays closed until the update is done. A container that fails
		// later must not close it again.
		if record.ClosesReadinessGate && (record.Draining || (readinessGateClosed(pod) && record.Underway(pod))) {
			return corev1.ConditionFalse
		}
	}
	return corev1.ConditionTrue
}

// Returning reports whether a pod's containers are ready and the pod is not, as happens between the end of an update
// and the kubelet seeing the readiness gate open. After until, the cause is probably something else.
func Returning(pod *corev1.Pod) (until time.Time, returning bool) {
	gate := podhealth.Condition(pod, ReadinessGate)
	containers := podhealth.Condition(pod, corev1.ContainersReady)
	ready := podhealth.Condition(pod, corev1.PodReady)
	if gate == nil || containers == nil || ready == nil {
		return time.Time{}, false
	}
	if containers.Status != corev1.ConditionTrue || ready.Status == corev1.ConditionTrue {
		return time.Time{}, false
	}
	until = gate.LastTransitionTime.Time
	if containers.LastTransitionTime.After(until) {
		until = containers.LastTransitionTime.Time
	}
	shared := podhealth.Condition(pod, SharedReadinessGate)
	if shared != nil && shared.LastTransitionTime.After(until) {
		until = shared.LastTransitionTime.Time
	}
	return until.Add(time.Minute), true
}

// DrainEnds returns when a pod will have been out of its Services for the grace period. It reports false while the
// readiness gate is open or the pod is still Ready, since the period has not begun then.
func DrainEnds(pod *corev1.Pod, grace time.Duration) (time.Time, bool) {
	ready := podhealth.Condition(pod, corev1.PodReady)
	switch {
	case !readinessGateClosed(pod) || podhealth.Ready(pod):
		return time.Time{}, false
	case ready == nil || grace == 0:
		return time.Time{}, true
	default:
		// The API server stores the transition time in whole seconds, so it may be almost a second too early.
		return ready.LastTransitionTime.Add(time.Second + grace), true
	}
}
