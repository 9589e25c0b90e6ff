package podupdate

import (
	"cmp"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podhealth"
)

// SharedReadinessGate is the condition through which any number of controllers keep a pod out of its Services.
// Its message lists their entries, and it is true while there are none.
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

// SharedReadinessGateStatus returns what SharedReadinessGate should be now, and reports false if it is to be left alone.
func SharedReadinessGateStatus(pod *corev1.Pod, records Records) (status corev1.ConditionStatus, message string, changed bool) {
	current := cmp.Or(podhealth.Condition(pod, SharedReadinessGate), &corev1.PodCondition{})
	var stored []entry
	// Whoever closed the gate in words that are not a list would lose them. The pod is out of service anyway.
	if current.Message != "" && json.Unmarshal([]byte(current.Message), &stored) != nil &&
		current.Status == corev1.ConditionFalse {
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
