package story

import (
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/traffic"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// judgement is an ended GateRun, and the evidence of its one comparison.
type judgement struct {
	refit.GateRunStatus
	check refit.CheckEvidence
}

func readJudgement(ctx context.Context, api client.Reader, key client.ObjectKey) (judgement, error) {
	var run refit.GateRun
	if err := api.Get(ctx, key, &run); err != nil {
		return judgement{}, fmt.Errorf("reading the GateRun: %w", err)
	}
	if checks := run.Status.Checks; len(checks) != 1 || checks[0].Comparison == nil || run.Status.Health == nil {
		return judgement{}, fmt.Errorf("GateRun %s ended without a comparison: %+v", key, run.Status.Verdict)
	}
	return judgement{run.Status, run.Status.Checks[0]}, nil
}

func (j judgement) ended(phase refit.RunPhase, outcome refit.Outcome) error {
	if j.Phase != phase || j.check.Outcome != outcome {
		return fmt.Errorf("the run is %s and its check says %s, not %s and %s", j.Phase, j.check.Outcome, phase, outcome)
	}
	return nil
}

// starved reports whether the run got past its first step, and still ended with fewer requests than that step alone
// should have had. That happens on a busy machine, because a step lasts a fixed time however few requests are served.
func (j judgement) starved() bool {
	return j.Step > 1 && j.check.Comparison.Candidate.Total < firstSoakSeconds*traffic.DefaultRate/replicas
}

func (j judgement) failedIn(step int32) error {
	errs := []error{j.ended(refit.RunRejected, refit.OutcomeFail)}
	if j.Step != step {
		errs = append(errs, fmt.Errorf("it got to step %d", j.Step))
	}
	if pods := j.Health.Candidate; pods.Ready != pods.Pods || pods.Restarted > 0 {
		errs = append(errs, fmt.Errorf("the candidate's pods were not healthy: %+v", pods))
	}
	return errors.Join(errs...)
}

// passedDespite checks that the run passed while both sides saw the outage. Half of the outage's share is enough,
// because part of the run may have come before the outage began.
func (j judgement) passedDespite(outage float64) error {
	errs := []error{j.ended(refit.RunPromoted, refit.OutcomePass)}
	for _, side := range []refit.Requests{j.check.Comparison.Candidate, j.check.Comparison.Stable} {
		if side.Total == 0 || float64(side.Bad) < outage/2*float64(side.Total) {
			errs = append(errs, fmt.Errorf("one side failed only %d of %d requests", side.Bad, side.Total))
		}
	}
	return errors.Join(errs...)
}
