package judge

import (
	"slices"
	"strconv"
	"time"

	"refit.dev/services/canary-analyzer/internal/gate/stats"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	// stepWindows is how many windows with data each step takes, so that none widens a change unseen.
	stepWindows = 2
	// maxBreaches is how many values in a row outside a fixed limit fail a run.
	maxBreaches = 2
)

func startChecks(gate *refit.GateSpec) (checks []refit.CheckEvidence) {
	for _, check := range gate.Checks {
		checks = append(
			checks,
			refit.CheckEvidence{
				Name:    check.Name,
				Outcome: refit.OutcomeInconclusive,
				Message: "Nothing is measured until a candidate pod is ready and warm.",
			},
		)
	}
	return checks
}

// record adds a measurement to its check, unless any of its time has been counted already.
func record(status *refit.GateRunStatus, m Measurement) {
	i := slices.IndexFunc(status.Checks, func(evidence refit.CheckEvidence) bool { return evidence.Name == m.Check })
	if i < 0 {
		return
	}
	check, evidence := &status.Gate.Checks[i], &status.Checks[i]
	if evidence.Cursor != nil && m.From.Before(evidence.Cursor.Time) {
		return
	}
	evidence.AttemptedAt, evidence.Queries, evidence.Problem = stamp(m.To), m.Queries, m.Problem
	switch {
	case m.Problem != "":
	case check.Compare == nil:
		evidence.Cursor, evidence.Value = stamp(m.To), strconv.FormatFloat(m.Value, 'g', 6, 64)
		evidence.Breaches++
		if within(check.ThresholdRange, m.Value) {
			evidence.Breaches = 0
		}
		countWindow(status, evidence, m.To)
	default:
		evidence.Cursor = stamp(m.Cursor)
		observe(status, check.Compare, evidence, m.Windows)
	}
	found := assess(status.Gate, check, evidence)
	evidence.Outcome, evidence.Message = found.outcome, found.message
}

func observe(
	status *refit.GateRunStatus,
	compare *refit.Comparison,
	evidence *refit.CheckEvidence,
	windows []stats.Window,
) {
	if len(windows) == 0 {
		evidence.Problem = "the candidate or the stable pods have had no requests since the last window"
		return
	}
	if evidence.Comparison == nil {
		evidence.Comparison = &refit.ComparisonEvidence{}
	}
	test := testOf(status.Gate, compare)
	for _, window := range windows {
		// A backlog ends the run where it would have ended had it been measured in time.
		if test.Result(evidence.Comparison).Outcome != refit.OutcomeFail {
			test.Observe(evidence.Comparison, window)
			countWindow(status, evidence, window.End)
		}
	}
	if sums := evidence.Comparison.Scores.Ratio; sums.Stable > 0 {
		evidence.Comparison.Ratio = rounded(sums.Candidate / sums.Stable)
	}
}

func countWindow(status *refit.GateRunStatus, evidence *refit.CheckEvidence, end time.Time) {
	evidence.Windows++
	if status.HoldStartedAt != nil && end.After(status.HoldStartedAt.Add(SettingsOf(status.Gate).Warmup)) {
		evidence.StepWindows++
	}
}

func within(limits *refit.ThresholdRange, value float64) bool {
	return (limits.Min == nil || value >= *limits.Min) && (limits.Max == nil || value <= *limits.Max)
}

// assess says what a check's evidence comes to. What was measured before a problem can fail a run, and
// cannot pass it.
func assess(gate *refit.GateSpec, check *refit.Check, evidence *refit.CheckEvidence) finding {
	found := finding{outcome: refit.OutcomeInconclusive, reason: "CheckFailed", message: evidence.Message}
	switch {
	case evidence.Comparison != nil:
		test := testOf(gate, check.Compare)
		result := test.Result(evidence.Comparison)
		found.outcome, found.doubt = result.Outcome, result.Leaning
		found.message = describeComparison(check.Compare, test, evidence, result, SettingsOf(gate).Interval)
	case evidence.Value != "":
		found.doubt, found.message = evidence.Breaches > 0, describeLimit(check.ThresholdRange, evidence)
		if evidence.Breaches >= maxBreaches {
			found.outcome = refit.OutcomeFail
		} else if evidence.Breaches == 0 {
			found.outcome = refit.OutcomePass
		}
	}
	if evidence.Problem != "" && found.outcome != refit.OutcomeFail {
		before := ""
		if evidence.Windows > 0 {
			before = " Before that: " + found.message
		}
		found.outcome, found.doubt, found.message = refit.OutcomeInconclusive, true, "No data: "+evidence.Problem+"."+before
	}
	return found
}

// weighChecks returns a failure, or else what keeps the step from ending, or else a pass.
func weighChecks(status *refit.GateRunStatus) finding {
	worst, last := finding{outcome: refit.OutcomePass}, int(status.Step) == len(status.Gate.Steps)
	for i := range status.Checks {
		evidence := &status.Checks[i]
		found := assess(status.Gate, &status.Gate.Checks[i], evidence)
		found.message = "check " + evidence.Name + ": " + found.message
		switch {
		case found.outcome == refit.OutcomeFail:
			return found
		case worst.outcome != refit.OutcomePass:
		case found.doubt || (last && found.outcome != refit.OutcomePass) || evidence.Windows == 0:
			worst = finding{outcome: refit.OutcomeInconclusive, message: found.message}
		case evidence.StepWindows < stepWindows:
			worst = finding{
				outcome: refit.OutcomeInconclusive,
				message: "check " + evidence.Name + ": it has yet to measure this step's pods once they are warm.",
			}
		}
	}
	return worst
}
