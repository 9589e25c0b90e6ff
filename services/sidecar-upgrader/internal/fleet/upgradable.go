package fleet

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/shared/podhealth"
)

// UpgradableCondition is OpenKruise's pod condition that says which SidecarSets cannot upgrade the pod in place.
const UpgradableCondition corev1.PodConditionType = "SidecarSetUpgradable"

// Upgradable returns the pod's condition with one SidecarSet's answer in it, or nil if no write is needed. A missing
// answer counts as yes, which spares most pods the write.
func Upgradable(pod *corev1.Pod, set string, upgradable bool, now time.Time) *corev1.PodCondition {
	current := podhealth.Condition(pod, UpgradableCondition)
	if current == nil && upgradable {
		return nil
	}
	answers := map[string]bool{}
	if current != nil && (json.Unmarshal([]byte(current.Message), &answers) != nil || answers == nil) {
		answers = map[string]bool{}
	}
	answer, given := answers[set]
	stored := answer || !given
	if stored == upgradable {
		return nil
	}
	answers[set] = upgradable
	// A map of booleans always encodes.
	message, _ := json.Marshal(answers)
	next := &corev1.PodCondition{
		Type:               UpgradableCondition,
		Status:             corev1.ConditionTrue,
		Reason:             "AllSidecarsetUpgradable",
		Message:            string(message),
		LastTransitionTime: metav1.NewTime(now),
	}
	if slices.Contains(slices.Collect(maps.Values(answers)), false) {
		next.Status, next.Reason = corev1.ConditionFalse, "UpdateImmutableField"
	}
	return next
}
