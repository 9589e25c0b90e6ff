package fleet

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/rollout"
)

func TestADeletedSetWaitsForPodsThatHaveOrMayGetItsCandidate(t *testing.T) {
	claimed := refit.RolloutStatus{Slots: &refit.Slots{Claims: []refit.SlotClaim{{ID: "unseen"}}}}
	for name, c := range map[string]struct {
		decision rollout.Decision
		waited   time.Duration
		goes     bool
	}{
		"no such pod":             {goes: true},
		"a pod on the candidate":  {decision: rollout.Decision{Withdrawn: 1}},
		"a claim without its pod": {decision: rollout.Decision{Status: claimed}},
		"both, for too long": {
			decision: rollout.Decision{Status: claimed, Withdrawn: 1}, waited: deletionTimeout, goes: true,
		},
	} {
		set := setWith("proxy:2")
		set.DeletionTimestamp = new(metav1.Unix(1000, 0))
		if got := CanRemoveFinalizer(
			Snapshot{Set: set, Now: set.DeletionTimestamp.Add(c.waited)},
			c.decision,
		); got != c.goes {
			t.Errorf("%s: got %t, want %t", name, got, c.goes)
		}
	}
}
