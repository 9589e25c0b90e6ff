package judge

import (
	"cmp"
	"slices"
	"time"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// There are two kinds of check. A comparison (comparison.go) sets the candidate's share of bad requests against the
// stable one. A threshold check (threshold.go) compares a MetricTemplate's value with a fixed range.

// windowsPerStep is how many windows with data each step needs, so that no step widens a change without measuring it.
const windowsPerStep = 2

func emptyEvidence(spec *refit.GateSpec) []refit.CheckEvidence {
	var all []refit.CheckEvidence
	for _, check := range spec.Checks {
		all = append(all, refit.CheckEvidence{
			Name:    check.Name,
			Outcome: refit.OutcomeInconclusive,
			Message: "Nothing is measured until a candidate pod is ready and warm.",
		})
	}
	return all
}

// addMeasurement adds a measurement to its check's evidence. The evidence has a cursor, the time up to which it has
// counted, and a measurement that starts before that is dropped so that no request counts twice.
func addMeasurement(status *refit.GateRunStatus, measured Measurement) {
	i := slices.IndexFunc(
		status.Checks,
		func(evidence refit.CheckEvidence) bool { return evidence.Name == measured.Check },
	)
	if i < 0 {
		return
	}
	check, evidence := &status.Gate.Checks[i], &status.Checks[i]
	if evidence.Cursor != nil && measured.From.Before(evidence.Cursor.Time) {
		return
	}
	evidence.AttemptedAt = timestamp(measured.To)
	evidence.Queries = measured.Queries
	evidence.Problem = measured.Problem
	if measured.Problem == "" {
		if check.Compare != nil {
			addComparison(status, check.Compare, evidence, measured)
		} else {
			addValue(status, *check.ThresholdRange, evidence, measured)
		}
	}
	found := judgeCheck(status.Gate, check, evidence)
	evidence.Outcome = found.outcome
	evidence.Message = found.message
}

// countWindow counts a window with data. It counts for the step only if the step's pods were warm by its end.
func countWindow(status *refit.GateRunStatus, evidence *refit.CheckEvidence, end time.Time) {
	evidence.Windows++
	if status.HoldStartedAt != nil && end.After(status.HoldStartedAt.Add(SettingsOf(status.Gate).Warmup)) {
		evidence.StepWindows++
	}
}

// judgeCheck says what one check's evidence shows. While a check has no data, what it measured before can still fail
// the run, but cannot pass it.
func judgeCheck(spec *refit.GateSpec, check *refit.Check, evidence *refit.CheckEvidence) finding {
	found := finding{outcome: refit.OutcomeInconclusive, message: evidence.Message}
	if evidence.Comparison != nil {
		found = judgeComparison(spec, check.Compare, evidence)
	} else if evidence.Value != "" {
		found = judgeThreshold(*check.ThresholdRange, evidence)
	}
	if evidence.Problem == "" || found.outcome == refit.OutcomeFail {
		return found
	}
	message := "No data: " + evidence.Problem + "."
	if evidence.Windows > 0 {
		message += " Before that: " + found.message
	}
	return finding{outcome: refit.OutcomeInconclusive, blocksStep: true, message: message}
}

// judgeChecks returns the first check that fails. If none does, it returns the first that keeps the step from ending,
// as inconclusive. If none does that either, it returns a pass.
func judgeChecks(status *refit.GateRunStatus) finding {
	isLastStep := int(status.Step) == len(status.Gate.Steps)
	var waitingFor string
	for i := range status.Checks {
		evidence := &status.Checks[i]
		found := judgeCheck(status.Gate, &status.Gate.Checks[i], evidence)
		prefix := "check " + evidence.Name + ": "
		// An earlier step may end on a check that is merely undecided, since more pods bring more evidence.
		lacksPass := isLastStep && found.outcome != refit.OutcomePass
		switch {
		case found.outcome == refit.OutcomeFail:
			return finding{outcome: refit.OutcomeFail, reason: "CheckFailed", message: prefix + found.message}
		case found.blocksStep || lacksPass || evidence.Windows == 0:
			waitingFor = cmp.Or(waitingFor, prefix+found.message)
		case evidence.StepWindows < windowsPerStep:
			waitingFor = cmp.Or(waitingFor, prefix+"it has yet to measure this step's pods once they are warm.")
		}
	}
	if waitingFor != "" {
		return finding{outcome: refit.OutcomeInconclusive, message: waitingFor}
	}
	return finding{outcome: refit.OutcomePass}
}
