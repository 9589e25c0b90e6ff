package rollouts

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Check is what one check has found, with what a chart of it needs.
type Check struct {
	Evidence

	// Rule says what the candidate has to keep to, and Role what the result does to the run if that is not the usual.
	Rule string `json:"rule,omitempty"`
	Role string `json:"role,omitempty"`
	// Problem says why the latest measurement gave no data.
	Problem string `json:"problem,omitempty"`
	// Unit is share, cores or bytes. It is empty if the unit is not known.
	Unit   string  `json:"unit,omitempty"`
	Points []Point `json:"points,omitempty"`
}

// Point is one window of a check, with the lowest and highest values that were within its tolerance.
type Point struct {
	refit.Point

	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
}

// checksOf has an entry for each of the Gate's checks, also for one that has measured nothing yet.
func checksOf(status refit.GateRunStatus) (checks []Check) {
	if status.Health != nil {
		checks = append(checks, Check{Evidence: healthEvidence(status.Health, status.PodProblem)})
	}
	if status.Gate == nil {
		return checks
	}
	for _, spec := range status.Gate.Checks {
		evidence := refit.CheckEvidence{Message: "It has measured nothing yet."}
		isOwn := func(evidence refit.CheckEvidence) bool { return evidence.Name == spec.Name }
		if i := slices.IndexFunc(status.Checks, isOwn); i >= 0 {
			evidence = status.Checks[i]
		}
		checks = append(checks, checkOf(spec, evidence))
	}
	return checks
}

func checkOf(spec refit.Check, evidence refit.CheckEvidence) Check {
	check := Check{
		Evidence: Evidence{Name: spec.Name, Outcome: evidence.Outcome, Message: evidence.Message},
		Problem:  evidence.Problem,
	}
	if spec.DryRun {
		check.Role = "Dry run: its result changes nothing."
	} else if spec.FailOnly {
		check.Role = "It can reject the candidate, but no step waits for it."
	}
	switch {
	case spec.Compare != nil:
		tolerance := toleranceOf(spec.Compare)
		check.Rule, check.Unit = tolerance.String(), unitOf(spec.Compare)
		for _, point := range evidence.Series {
			check.Points = append(check.Points, tolerance.around(point))
		}
	case spec.ThresholdRange != nil:
		check.Rule = "The value must be " + spec.ThresholdRange.String() + "."
		for _, point := range evidence.Series {
			check.Points = append(check.Points, Point{Point: point, Min: spec.ThresholdRange.Min, Max: spec.ThresholdRange.Max})
		}
	}
	return check
}

func unitOf(comparison *refit.Comparison) string {
	switch {
	case comparison.CountsRequests():
		return "share"
	case comparison.Resource == refit.ResourceCPU:
		return "cores"
	case comparison.Resource == refit.ResourceMemory:
		return "bytes"
	default:
		return ""
	}
}

// tolerance is how far a comparison lets the candidate differ from the stable pods.
type tolerance struct {
	factor, negligible float64
	worse              refit.Direction
}

func toleranceOf(comparison *refit.Comparison) tolerance {
	if comparison.CountsRequests() {
		return tolerance{
			factor:     ptr.Deref(comparison.Tolerance, refit.DefaultRequestsTolerance),
			negligible: ptr.Deref(comparison.Negligible, refit.DefaultNegligibleShare),
		}
	}
	return tolerance{
		factor:     ptr.Deref(comparison.Tolerance, refit.DefaultValueTolerance),
		negligible: ptr.Deref(comparison.Negligible, 0),
		worse:      comparison.Worse,
	}
}

func (t tolerance) String() string {
	switch t.worse {
	case refit.Lower:
		return fmt.Sprintf("Tolerance: at least %.3g times stable, over the run.", 1/t.factor)
	case refit.Either:
		return fmt.Sprintf("Tolerance: %.3g to %.3g times stable, over the run.", 1/t.factor, t.factor)
	default:
		return fmt.Sprintf("Tolerance: up to %.3g times stable, over the run.", t.factor)
	}
}

func (t tolerance) around(measured refit.Point) Point {
	point := Point{Point: measured}
	if measured.Stable == nil {
		return point
	}
	if t.worse != refit.Lower {
		point.Max = new(max(*measured.Stable*t.factor, t.negligible))
	}
	if t.worse == refit.Lower || t.worse == refit.Either {
		point.Min = new(*measured.Stable / t.factor)
	}
	return point
}
