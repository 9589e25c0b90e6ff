package judge

import (
	"fmt"
	"math"

	"refit.dev/services/canary-analyzer/internal/gate/stats"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// fewWindows is the number of further windows up to which a message gives no estimate of the traffic needed.
const fewWindows = 3

// explanation puts a comparison's result in words: what was measured, and what follows from that.
type explanation struct {
	compare  *refit.Comparison
	test     stats.Test
	result   stats.Result
	evidence *refit.CheckEvidence
	settings Settings
}

func (e explanation) String() string {
	if e.result.Cause == stats.Idle {
		return e.idle()
	}
	measured := e.values()
	if e.test.CountsRequests {
		measured = e.requests()
	}
	// Beside a negligible value the ratio would only distract. It has a field of its own.
	if ratio := e.evidence.Comparison.Ratio; ratio != "" && ratio != "1" && e.result.Cause != stats.Negligible {
		measured += ": about " + ratio + " times as " + e.manyOrMuch() + " as expected"
	}
	if e.result.Workload != "" {
		measured = "In " + e.result.Workload + ", " + measured
	}
	return measured + ". " + e.conclusion()
}

func (e explanation) manyOrMuch() string {
	if e.test.CountsRequests {
		return "many"
	}
	return "much"
}

func (e explanation) idle() string {
	pod := e.result.IdlePod
	const format = "Pod %s is ready, but served %.0f requests in the last %d windows, where about %s were expected."
	measured := fmt.Sprintf(format, pod.Pod, pod.Served, pod.Windows, rounded(pod.Expected))
	if e.result.Outcome == refit.OutcomeFail {
		return measured + " If new pods of this app normally get no requests, set the check's minTraffic to 0."
	}
	return measured + " The check fails if that goes on."
}

func (e explanation) requests() string {
	candidate, stable := e.evidence.Comparison.Candidate, e.evidence.Comparison.Stable
	if e.result.Workload != "" {
		asRequests := func(amount refit.Amount) refit.Requests {
			return refit.Requests{Bad: int64(math.Round(amount.Sum)), Total: int64(math.Round(amount.Count))}
		}
		candidate, stable = asRequests(e.result.Tally.Candidate), asRequests(e.result.Tally.Stable)
	}
	bad := "failed"
	if e.compare.Histogram != "" {
		bad = "were above " + e.compare.Above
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

func (e explanation) values() string {
	tally := e.result.Tally
	if tally.Windows == 0 {
		return "There are no stable pods to compare"
	}
	candidate, stable := e.value(stats.Value(tally.Candidate)), e.value(stats.Value(tally.Stable))
	return fmt.Sprintf("The candidate pods average %s, against %s on the stable ones", candidate, stable)
}

// value writes CPU and memory as kubectl top does.
func (e explanation) value(value float64) string {
	switch {
	case e.compare.Resource == refit.ResourceCPU:
		return fmt.Sprintf("%.0fm", 1000*value)
	case e.compare.Resource == refit.ResourceMemory:
		return fmt.Sprintf("%.0fMi", value/(1<<20))
	case e.compare.Rate != "":
		return plain(significant(value, 3)) + " a second"
	case e.test.CountsRequests:
		return percent(value)
	default:
		return plain(significant(value, 3))
	}
}

// tolerated describes the range of ratios that the check tolerates.
func (e explanation) tolerated() string {
	tolerance := e.test.Tolerance
	if e.result.Workload != "" {
		tolerance = e.test.WideMargin()
	}
	highest, lowest := plain(significant(tolerance, 3)), rounded(1/tolerance)
	switch e.test.Worse {
	case refit.Lower:
		return "down to " + lowest + " times"
	case refit.Either:
		return lowest + " to " + highest + " times"
	default:
		return highest + " times"
	}
}

func (e explanation) conclusion() string {
	result := e.result
	switch {
	case result.Outcome == refit.OutcomeFail && result.Workload != "":
		return "For one workload the Gate tolerates " + e.tolerated() + "."
	case result.Outcome == refit.OutcomeFail:
		return "The Gate tolerates " + e.tolerated() + "."
	case result.Cause == stats.WorseThanBefore:
		now := e.value(stats.Value(e.evidence.Comparison.Scores.Uncompared))
		return "Since then there are no stable pods to compare, and the candidate has gone to " + now + "."
	case result.WorseOnPods > 0:
		return "That is worse, but on " + countOfPods(result.WorseOnPods) + " the cause could also be a pod or its node."
	case result.LooksWorse:
		const format = "That looks worse. The check fails if more windows confirm it, on pods that have been ready for %s."
		return fmt.Sprintf(format, settleOf(e.settings, refit.Check{Compare: e.compare}))
	case result.Cause == stats.Negligible && e.foundNoBadRequest():
		return "That passes. No pod has had a bad request, so if that is surprising, look at the selector in bad."
	case result.Cause == stats.Negligible:
		return "That passes: it is not above " + e.value(e.test.Negligible) + ", which is negligible."
	case result.Cause == stats.WithinTolerance:
		return "That passes: the Gate tolerates " + e.tolerated() + "."
	case result.Cause == stats.OverTolerance:
		return "The Gate tolerates " + e.tolerated() + ", so that does not pass. It is too close to fail."
	case result.Cause == stats.PodsDiffer:
		return "The pods differ too much among themselves to tell. More candidate pods would, or a larger tolerance."
	default:
		return e.dataNeeded()
	}
}

// foundNoBadRequest is also true of a selector with a wrong value, such as code="5xx".
func (e explanation) foundNoBadRequest() bool {
	counted := e.evidence.Comparison
	return e.compare.Bad != "" && counted.Candidate.Bad+counted.Stable.Bad == 0
}

// dataNeeded says what it would take to decide a comparison.
func (e explanation) dataNeeded() string {
	counted, needed := e.evidence.Comparison, e.result.RequestsNeeded
	switch {
	case !e.test.CountsRequests && e.result.Tally.Windows == 0:
		return "Nothing can decide that but a step that leaves some pods stable."
	case math.IsInf(needed, 0) && counted.Stable.Total == 0:
		return "Nothing can decide that but a step that leaves some pods stable, or a larger negligible share."
	case math.IsInf(needed, 0):
		return "With no bad requests at all, only a negligible share above zero can decide that."
	}
	requestsPerWindow := float64(counted.Candidate.Total) / float64(e.evidence.Windows)
	if needed <= fewWindows*requestsPerWindow {
		return "It takes a few more windows to tell."
	}
	const format = "That is too few to tell: it takes about %s more requests to candidate pods, or %s at this rate."
	return fmt.Sprintf(format, rounded(needed), roughDuration(needed/requestsPerWindow*e.settings.Interval.Seconds()))
}
