package rollouts

import (
	"testing"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestASupersededRunDoesNotHideAnOutcome(t *testing.T) {
	for name, c := range map[string]struct {
		phases []refit.RunPhase
		want   refit.RunPhase
	}{
		"rejected, then superseded": {
			[]refit.RunPhase{refit.RunRejected, refit.RunSuperseded, refit.RunSuperseded}, refit.RunRejected,
		},
		"rejected, then promoted":     {[]refit.RunPhase{refit.RunRejected, refit.RunPromoted}, refit.RunPromoted},
		"rejected, and being retried": {[]refit.RunPhase{refit.RunRejected, refit.RunRunning}, refit.RunRunning},
		"only ever superseded":        {[]refit.RunPhase{refit.RunSuperseded}, refit.RunSuperseded},
		"superseded after one that never ended": {
			[]refit.RunPhase{refit.RunRunning, refit.RunSuperseded}, refit.RunSuperseded,
		},
	} {
		var runs []refit.GateRun
		for _, phase := range c.phases {
			runs = append(runs, refit.GateRun{
				Spec:   refit.GateRunSpec{Revision: "b"},
				Status: refit.GateRunStatus{Phase: phase, Verdict: &refit.Verdict{Reason: string(phase)}},
			})
		}
		if got := verdictOn("b", runs); got.Reason != string(c.want) {
			t.Errorf("%s: got the verdict of the %s run, want %s", name, got.Reason, c.want)
		}
		if got := verdictOn("a", runs); got != nil {
			t.Errorf("%s: a revision with no run has the verdict %v", name, got)
		}
	}
}
