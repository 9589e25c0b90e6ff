package podupdate

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/shared/podhealth"
)

// ManagesReadinessGates reports whether the pod has a readiness gate whose condition Refit has to set. The pods of
// OpenKruise's own workloads have readiness gates of the same names, which OpenKruise sets.
func ManagesReadinessGates(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return (HasReadinessGate(pod) || HasSharedReadinessGate(pod)) &&
		(owner == nil || !strings.HasPrefix(owner.APIVersion, "apps.kruise.io/"))
}

// ReadinessGateChanges returns the conditions to write so that the pod's readiness gates agree with its records.
func ReadinessGateChanges(pod *corev1.Pod, records Records, now metav1.Time) (due []corev1.PodCondition) {
	own := corev1.PodCondition{Type: ReadinessGate, Status: ReadinessGateStatus(pod, records), LastTransitionTime: now}
	if own.Status == corev1.ConditionFalse {
		own.Reason = "StartInPlaceUpdate"
	}
	current := podhealth.Condition(pod, own.Type)
	if HasReadinessGate(pod) && (current == nil || current.Status != own.Status) {
		due = append(due, own)
	}
	status, message, changed := SharedReadinessGateStatus(pod, records)
	if changed && HasSharedReadinessGate(pod) {
		shared := corev1.PodCondition{Type: SharedReadinessGate, Status: status, Message: message, LastTransitionTime: now}
		if current := podhealth.Condition(pod, shared.Type); current != nil && current.Status == status {
			shared.LastTransitionTime = current.LastTransitionTime
		}
		due = append(due, shared)
	}
	return due
}
