package gaterun

import (
	"testing"
	"time"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// A quiet service's step goes back to waiting for evidence in each window that has no requests.
func TestAStepWarnsOnceOfEachThingThatItWaitsFor(t *testing.T) {
	run := &refit.GateRun{
		Status: refit.GateRunStatus{Gate: &refit.GateSpec{Alerts: []refit.Alert{{Severity: refit.SeverityWarn}}}},
	}
	for step := range int32(2) {
		for range 3 {
			for _, reason := range []string{"AwaitingEvidence", refit.ReasonInconclusive, judge.ReasonAwaitingApproval} {
				after := *run.Status.DeepCopy()
				after.Step, after.Verdict = step+1, &refit.Verdict{Reason: reason}
				queueAlerts(run, &after, time.Unix(1, 0))
				run.Status = after
			}
		}
	}
	if got := len(run.Status.Notices); got != 4 {
		t.Errorf("got %d alerts, want two for each step", got)
	}
}
