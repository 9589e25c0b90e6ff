package holdpolicy

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podhealth"
	"refit.dev/shared/workload"
)

// During a hold, a StatefulSet's or DaemonSet's controller keeps retrying the pod deletions that admission refuses. One
// may be in flight at the moment when the hold ends, or when the workload is deleted with --cascade=orphan. The
// controller decided on that deletion from a state that no longer exists, and sends it with no precondition:
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/statefulset/stateful_pod_control.go
//
// Allowed through, it would delete a healthy pod, outside any disruption budget. This file recognises such deletions.

// IsOrphaned reports whether a pod runs and has no owner. No workload's controller means to delete such a pod.
func IsOrphaned(pod *corev1.Pod) bool { return len(pod.OwnerReferences) == 0 && isServing(pod) }

// IsStaleDeletion reports whether a workload's controller asks to delete a pod that the present spec wants just as it
// is, before the controller has observed that spec. node is the node of a DaemonSet's pod, or nil if that is gone.
//
// A refusal does no harm if this is wrong: the controller's next status write observes the spec, and it can try again.
func IsStaleDeletion(owner workload.Workload, history workload.History, pod *corev1.Pod, node *corev1.Node) bool {
	hash := history.HashOf(owner.Template)
	upToDate := hash != "" && pod.Labels[appsv1.ControllerRevisionHashLabelKey] == hash
	return !owner.Status.Current && upToDate && HeldWorkload{Workload: owner}.ProtectsFromDeletion(pod, node)
}

// isServing is false for a pod that has finished, or that is being taken off its node.
func isServing(pod *corev1.Pod) bool {
	disrupted := podhealth.Condition(pod, corev1.DisruptionTarget)
	return podhealth.Active(pod) && (disrupted == nil || disrupted.Status != corev1.ConditionTrue)
}
