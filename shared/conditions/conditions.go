// Package conditions writes the status conditions of Refit's resources.
//
// Every rollout has the conditions Ready, Reconciling and Stalled, and at most one of them is true. Helm, Flux and
// kubectl wait read them by the kstatus convention:
// https://github.com/kubernetes-sigs/cli-utils/blob/v0.37.2/pkg/kstatus/README.md
package conditions

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// maxMessageBytes is well inside the schema's limit. A longer message would make the API server refuse the whole
// status.
const maxMessageBytes = 4096

// State names the one condition of a rollout that is true.
type State string

// The states of a rollout.
const (
	// Ready means that the pods run what the spec asks for.
	Ready State = refit.ConditionReady
	// Reconciling means that the rollout goes on by itself.
	Reconciling State = refit.ConditionReconciling
	// Stalled means that someone has to act.
	Stalled State = refit.ConditionStalled
	// Suspended makes none of the three true.
	Suspended State = ""
)

// ForState returns a rollout's three conditions. The message is on the true one, and always on Ready, which is where
// kubectl's columns and the plugin look for it.
func ForState(state State, reason, message string) []metav1.Condition {
	var all []metav1.Condition
	for _, each := range []State{Ready, Reconciling, Stalled} {
		condition := metav1.Condition{Type: string(each), Status: metav1.ConditionFalse, Reason: reason}
		if each == state {
			condition.Status = metav1.ConditionTrue
		}
		if each == state || each == Ready {
			condition.Message = message
		}
		all = append(all, condition)
	}
	return all
}

// ForIncomingRelease returns a Canary's conditions for the time between the admission of a change to its target and
// canary-analyzer seeing that change.
func ForIncomingRelease() []metav1.Condition {
	const reason, message = "Progressing", "The target has just changed."
	promoted := metav1.Condition{
		Type:    refit.ConditionPromoted,
		Status:  metav1.ConditionUnknown,
		Reason:  reason,
		Message: message,
	}
	return append(ForState(Reconciling, reason, message), promoted)
}

// Set adds or updates conditions in a status. A condition's transition time changes only when its status does.
func Set(stored *[]metav1.Condition, generation int64, now time.Time, updates ...metav1.Condition) {
	for _, update := range updates {
		update.ObservedGeneration = generation
		update.LastTransitionTime = metav1.NewTime(now)
		update.Message = shorten(update.Message)
		meta.SetStatusCondition(stored, update)
	}
}

// SetOnCanary is Set for a Canary. Its conditions have Flagger's type, which also records when the reason changed.
func SetOnCanary(stored *[]flagger.Condition, generation int64, now time.Time, updates ...metav1.Condition) {
	// The API server stores whole seconds. A finer time would differ from the stored one, and be written again.
	timestamp := metav1.NewTime(now.Truncate(time.Second))
	for _, update := range updates {
		if FindOnCanary(*stored, update.Type) == nil {
			*stored = append(*stored, flagger.Condition{Type: update.Type})
		}
		condition := FindOnCanary(*stored, update.Type)
		if condition.Status != update.Status {
			condition.LastTransitionTime = new(timestamp)
		}
		if condition.Status != update.Status || condition.Reason != update.Reason {
			condition.LastUpdateTime = new(timestamp)
		}
		condition.Status = update.Status
		condition.Reason = update.Reason
		condition.Message = shorten(update.Message)
		condition.ObservedGeneration = generation
	}
}

// FindOnCanary returns a Canary's condition of that type, or nil.
func FindOnCanary(stored []flagger.Condition, conditionType string) *flagger.Condition {
	i := slices.IndexFunc(stored, func(condition flagger.Condition) bool { return condition.Type == conditionType })
	if i < 0 {
		return nil
	}
	return &stored[i]
}

// StateOfCanary reads back the state that a Canary's conditions were written for.
func StateOfCanary(stored []flagger.Condition) State {
	for _, state := range []State{Ready, Reconciling, Stalled} {
		if condition := FindOnCanary(stored, string(state)); condition != nil && condition.Status == metav1.ConditionTrue {
			return state
		}
	}
	return Suspended
}

// shorten drops a character that the cut splits. The API server would store it changed, and the status would then
// differ from the wanted one in every reconcile.
func shorten(message string) string {
	return strings.ToValidUTF8(message[:min(len(message), maxMessageBytes)], "")
}
