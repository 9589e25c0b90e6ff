package rollout

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestWhatClosesWork(t *testing.T) {
	busy := func(stable, candidate string, withdrawn ...string) refit.RolloutStatus {
		return refit.RolloutStatus{
			StartedAt:          &metav1.Time{},
			StableRevision:     stable,
			CandidateRevision:  candidate,
			WithdrawnRevisions: withdrawn,
		}
	}
	atRest := refit.RolloutStatus{StableRevision: "a"}
	for name, test := range map[string]struct {
		before, after refit.RolloutStatus
		want          bool
	}{
		"nothing was under way":            {atRest, atRest, false},
		"it goes on":                       {busy("a", "b"), busy("a", "b"), false},
		"the candidate becomes stable":     {busy("a", "b"), busy("b", ""), false},
		"the candidate is withdrawn":       {busy("a", "b"), busy("a", "c", "b"), false},
		"it ends":                          {busy("a", ""), atRest, true},
		"the candidate is forgotten":       {busy("a", "b"), busy("a", "c"), true},
		"a withdrawn revision is, in turn": {busy("a", "c", "b"), busy("a", "c"), true},
	} {
		if got := closesWork(test.before, test.after); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
