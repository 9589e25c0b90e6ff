package judge

import (
	"fmt"
	"math"
	"time"

	"k8s.io/utils/ptr"

	"refit.dev/services/canary-analyzer/internal/gate/stats"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	defaultTolerance  = 1.5
	defaultNegligible = 0.001
	// fewWindows is the number of further windows up to which a message gives no estimate of the traffic needed.
	fewWindows = 3

	looksWorse = "That looks worse, so the step waits. The check fails if more windows confirm it."
)

// testFor returns the statistical test of one of a Gate's comparisons.
func testFor(spec *refit.GateSpec, compare *refit.Comparison) stats.Test {
	test := stats.Test{
		Tolerance:  ptr.Deref(compare.Tolerance, defaultTolerance),
		Negligible: ptr.Deref(compare.Negligible, defaultNegligible),
	}
	for i := range spec.Checks {
		if spec.Checks[i].Compare != nil {
			test.Comparisons++
		}
	}
	return test
}

// addComparison adds a measurement's windows to a comparison's evidence.
func addComparison(
	status *refit.GateRunStatus,
	compare *refit.Comparison,
	evidence *refit.CheckEvidence,
	measured Measurement,
) {
	evidence.Cursor = timestamp(measured.Cursor)
	if len(measured.Windows) == 0 {
		evidence.Problem = "the candidate or the stable pods have had no requests since the last window"
		return
	}
	if evidence.Comparison == nil {
		evidence.Comparison = &refit.ComparisonEvidence{}
	}
	test := testFor(status.Gate, compare)
	for _, window := range measured.Windows {
		// After an outage several windows arrive at once. Those after a failure are left out, so that the run ends as it
		// would have with no outage.
		if test.Result(evidence.Comparison).Outcome == refit.OutcomeFail {
			break
		}
		test.Observe(evidence.Comparison, window)
		countWindow(status, evidence, window.End)
	}
	if sums := evidence.Comparison.Scores.Ratio; sums.Stable > 0 {
		evidence.Comparison.Ratio = rounded(sums.Candidate / sums.Stable)
	}
}

func judgeComparison(spec *refit.GateSpec, compare *refit.Comparison, evidence *refit.CheckEvidence) finding {
	test := testFor(spec, compare)
	result := test.Result(evidence.Comparison)
	found := finding{outcome: result.Outcome, blocksStep: result.LooksWorse}

	// A result that is about one workload of a fleet gives that workload's counts.
	worst := result.Worst
	switch {
	case worst.Workload != "" && result.LooksWorse:
		counts := describeCounts(compare, worst.Candidate, worst.Stable)
		found.message = fmt.Sprintf("In %s, %s. %s", worst.Workload, counts, looksWorse)
	case worst.Workload != "" && result.Outcome == refit.OutcomeFail:
		counts := describeCounts(compare, worst.Candidate, worst.Stable)
		const format = "In %s, %s. One workload may have %s times as many."
		found.message = fmt.Sprintf(format, worst.Workload, counts, rounded(test.Margin()))
	default:
		counts := describeCounts(compare, evidence.Comparison.Candidate, evidence.Comparison.Stable)
		// Beside a pass the ratio would only distract. It has a field of its own.
		if ratio := evidence.Comparison.Ratio; ratio != "" && ratio != "1" && result.Outcome != refit.OutcomePass {
			counts += ": about " + ratio + " times as many at the same moments"
		}
		found.message = counts + ". " + explainResult(test, result, evidence, SettingsOf(spec).Interval)
	}
	return found
}

func describeCounts(compare *refit.Comparison, candidate, stable refit.Requests) string {
	bad := "failed"
	if compare.Histogram != "" {
		bad = "were above " + compare.Above
	}
	share := func(requests refit.Requests) string {
		fraction := float64(requests.Bad) / float64(max(1, requests.Total))
		return fmt.Sprintf("%d of %d (%s)", requests.Bad, requests.Total, percent(fraction))
	}
	if stable.Total == 0 {
		return fmt.Sprintf("%s requests to candidate pods %s, with no stable pods to compare", share(candidate), bad)
	}
	return fmt.Sprintf("%s requests to candidate pods %s, against %s to stable ones", share(candidate), bad, share(stable))
}

func explainResult(test stats.Test, result stats.Result, evidence *refit.CheckEvidence, interval time.Duration) string {
	switch {
	case result.Outcome == refit.OutcomeFail:
		return "The Gate tolerates " + rounded(test.Tolerance) + " times."
	case result.LooksWorse:
		return looksWorse
	case result.Negligible:
		return "That passes: the candidate's share is shown to be under " + percent(test.Negligible) + "."
	case result.Outcome == refit.OutcomePass:
		return "That passes: the candidate is shown to be less than " + rounded(test.Margin()) + " times as bad."
	default:
		return explainInconclusive(test, result.RequestsNeeded, evidence, interval)
	}
}

// explainInconclusive says what it would take to decide a comparison.
func explainInconclusive(
	test stats.Test,
	needed float64,
	evidence *refit.CheckEvidence,
	interval time.Duration,
) string {
	counted := evidence.Comparison
	if math.IsInf(needed, 0) && counted.Stable.Total == 0 {
		return "Nothing can decide that but a step that leaves some pods stable, or a larger negligible share."
	}
	if math.IsInf(needed, 0) {
		return "With no bad requests at all, only a negligible share above zero can decide that."
	}
	question := "whether the candidate is less than " + rounded(test.Margin()) + " times as bad"
	requestsPerWindow := float64(counted.Candidate.Total) / float64(evidence.Windows)
	windows := needed / requestsPerWindow
	if windows <= fewWindows {
		return "It takes a few more windows to tell " + question + "."
	}
	const format = "That is too few to tell %s: it takes about %s more requests to candidate pods, or %s at this rate."
	return fmt.Sprintf(format, question, rounded(needed), roughDuration(windows*interval.Seconds()))
}
