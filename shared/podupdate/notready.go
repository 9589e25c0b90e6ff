package podupdate

import (
	"cmp"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podhealth"
)

// SharedReadinessGate is OpenKruise's readiness gate through which several controllers can keep a pod out of its
// Services. Each adds an entry to the JSON list in the condition's message. The condition is true while the list is
// empty.
// https://github.com/openkruise/kruise/blob/4431fe3809c7705e976a395d973d0903add44481/apis/apps/pub/pod_readiness_gate.go
const SharedReadinessGate corev1.PodConditionType = "KruisePodReady"

// The entries that are Refit's to add and remove.
const (
	lifecycleAgent = "Lifecycle"
	updateKey      = "preUpdateHook"
	deleteKey      = "preDeleteHook"
)

type entry struct {
	UserAgent string `json:"userAgent"`
	Key       string `json:"key"`
}

func (e entry) ours() bool {
	return e.UserAgent == lifecycleAgent && (e.Key == updateKey || e.Key == deleteKey)
}

// HasSharedReadinessGate reports whether pod was created with SharedReadinessGate.
func HasSharedReadinessGate(pod *corev1.Pod) bool {
	return slices.Contains(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: SharedReadinessGate})
}

func sharedReadinessGateClosed(pod *corev1.Pod) bool {
	gate := podhealth.Condition(pod, SharedReadinessGate)
	return gate != nil && gate.Status == corev1.ConditionFalse && HasSharedReadinessGate(pod)
}

func unreadyForPreDelete(pod *corev1.Pod) bool {
	return InPreDelete(pod) && pod.Labels[refit.PreDeleteLabel] == refit.PreDeleteNotReady
}

// SharedReadinessGateStatus returns the status and message that SharedReadinessGate should have now. It keeps other
// controllers' entries. changed is false if the condition needs no write.
func SharedReadinessGateStatus(
	pod *corev1.Pod,
	records Records,
) (status corev1.ConditionStatus, message string, changed bool) {
	current := cmp.Or(podhealth.Condition(pod, SharedReadinessGate), &corev1.PodCondition{})
	var stored []entry
	// Another controller has closed the readiness gate with a message that is not a list. A write would destroy that
	// message, and the pod is out of its Services anyway.
	unreadable := current.Message != "" && json.Unmarshal([]byte(current.Message), &stored) != nil
	if unreadable && current.Status == corev1.ConditionFalse {
		return "", "", false
	}
	wanted := append(slices.DeleteFunc(slices.Clone(stored), entry.ours), ownEntries(pod, records)...)
	order := func(a, b entry) int { return cmp.Or(cmp.Compare(a.UserAgent, b.UserAgent), cmp.Compare(a.Key, b.Key)) }
	slices.SortFunc(stored, order)
	slices.SortFunc(wanted, order)
	if slices.Equal(stored, wanted) && current.Status != "" {
		return "", "", false
	}
	if len(wanted) == 0 {
		return corev1.ConditionTrue, "[]", true
	}
	// A list of strings always encodes.
	data, _ := json.Marshal(wanted)
	return corev1.ConditionFalse, string(data), true
}

func ownEntries(pod *corev1.Pod, records Records) (entries []entry) {
	if unreadyForPreDelete(pod) {
		entries = append(entries, entry{lifecycleAgent, deleteKey})
	}
	for _, record := range records {
		if record.NotReady {
			return append(entries, entry{lifecycleAgent, updateKey})
		}
	}
	return entries
}
