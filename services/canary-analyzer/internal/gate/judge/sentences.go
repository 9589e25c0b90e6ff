package judge

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"refit.dev/services/canary-analyzer/internal/gate/stats"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// fewWindows is up to how many more windows are not worth an estimate.
const fewWindows = 3

const looksWorse = "That looks worse, so the step waits. The check fails if more windows confirm it."

func describeComparison(
	compare *refit.Comparison,
	test stats.Test,
	evidence *refit.CheckEvidence,
	result stats.Result,
	interval time.Duration,
) string {
	counted := evidence.Comparison
	if suspect := result.Suspect; suspect.Workload != "" && (result.Outcome == refit.OutcomeFail || result.Leaning) {
		text := fmt.Sprintf("In %s, %s.", suspect.Workload, counts(compare, suspect.Candidate, suspect.Stable))
		if result.Leaning {
			return text + " " + looksWorse
		}
		return fmt.Sprintf("%s One workload may have %s times as many.", text, rounded(test.Margin()))
	}
	text := counts(compare, counted.Candidate, counted.Stable)
	passed := result.Outcome == refit.OutcomePass
	// Beside a pass the ratio would only distract. It has a field of its own.
	if counted.Ratio != "" && counted.Ratio != "1" && !passed {
		text += ": about " + counted.Ratio + " times as many at the same moments"
	}
	switch {
	case result.Outcome == refit.OutcomeFail:
		return fmt.Sprintf("%s. The Gate tolerates %s times.", text, rounded(test.Tolerance))
	case result.Leaning:
		return text + ". " + looksWorse
	case result.Negligible:
		return fmt.Sprintf("%s. That passes: the candidate's share is shown to be under %s.", text, percent(test.Negligible))
	case passed:
		return fmt.Sprintf(
			"%s. That passes: the candidate is shown to be less than %s times as bad.",
			text,
			rounded(test.Margin()),
		)
	default:
		return text + ". " + shortfall(test, evidence, result.Needed, interval)
	}
}

func counts(compare *refit.Comparison, candidate, stable refit.Requests) string {
	bad := "failed"
	if compare.Histogram != "" {
		bad = "were above " + compare.Above
	}
	share := func(requests refit.Requests) string {
		return fmt.Sprintf(
			"%d of %d (%s)",
			requests.Bad,
			requests.Total,
			percent(float64(requests.Bad)/float64(max(1, requests.Total))),
		)
	}
	if stable.Total == 0 {
		return fmt.Sprintf("%s requests to candidate pods %s, with no stable pods to compare", share(candidate), bad)
	}
	return fmt.Sprintf("%s requests to candidate pods %s, against %s to stable ones", share(candidate), bad, share(stable))
}

func shortfall(test stats.Test, evidence *refit.CheckEvidence, needed float64, interval time.Duration) string {
	counted := evidence.Comparison
	windows := needed / (float64(counted.Candidate.Total) / float64(evidence.Windows))
	switch {
	case math.IsInf(needed, 0) && counted.Stable.Total == 0:
		return "Nothing can decide that but a step that leaves some pods stable, or a larger negligible share."
	case math.IsInf(needed, 0):
		return "With no bad requests at all, only a negligible share above zero can decide that."
	case windows <= fewWindows:
		return fmt.Sprintf(
			"It takes a few more windows to tell whether the candidate is less than %s times as bad.",
			rounded(test.Margin()),
		)
	default:
		return fmt.Sprintf(
			"That is too few to tell whether the candidate is less than %s times as bad: it takes about %s more requests to candidate pods, or %s at this rate.",
			rounded(test.Margin()),
			rounded(needed),
			roughly(windows*interval.Seconds()),
		)
	}
}

func describeLimit(limits *refit.ThresholdRange, evidence *refit.CheckEvidence) string {
	var allowed string
	switch {
	case limits.Min == nil:
		allowed = fmt.Sprintf("at most %g", *limits.Max)
	case limits.Max == nil:
		allowed = fmt.Sprintf("at least %g", *limits.Min)
	default:
		allowed = fmt.Sprintf("from %g to %g", *limits.Min, *limits.Max)
	}
	switch {
	case evidence.Breaches == 0:
		return fmt.Sprintf("The value is %s, and may be %s.", evidence.Value, allowed)
	case evidence.Breaches < maxBreaches:
		return fmt.Sprintf(
			"The value is %s, but must be %s. The run fails if the next is out of range too.",
			evidence.Value,
			allowed,
		)
	default:
		return fmt.Sprintf(
			"The value is %s, but must be %s, and has been out of range %d times in a row.",
			evidence.Value,
			allowed,
			evidence.Breaches,
		)
	}
}

// rounded keeps two significant digits, and never uses an exponent.
func rounded(value float64) string {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 2, 64), 64)
	return strconv.FormatFloat(value, 'f', -1, 64)
}

func percent(share float64) string { return rounded(100*share) + "%" }

func roughly(seconds float64) string {
	switch {
	case seconds < 120:
		return rounded(seconds) + " seconds"
	case seconds < 2*3600:
		return rounded(seconds/60) + " minutes"
	default:
		return rounded(seconds/3600) + " hours"
	}
}

func pods(count int32) string {
	if count == 1 {
		return "1 pod"
	}
	return fmt.Sprintf("%d pods", count)
}
