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

// UpgradableCondition tells on a pod, in OpenKruise's format, which sets cannot upgrade it in place.
const UpgradableCondition corev1.PodConditionType = "SidecarSetUpgradable"

// Upgradable returns the pod's condition with one set's answer in it, or nil if it needs no write.
// An answer is written only when it is or was no, which spares most pods a second write.
func Upgradable(pod *corev1.Pod, set string, upgradable bool, now time.Time) *corev1.PodCondition {
	current := podhealth.Condition(pod, UpgradableCondition)
	if current == nil && upgradable {
		return nil
	}
	answers := map[string]bool{}
	if current != nil && (json.Unmarshal([]byte(current.Message), &answers) != nil || answers == nil) {
		answers = map[string]bool{}
	}
	if answer, given := answers[set]; (answer || !given) == upgradable {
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
