package stats

import (
	"math"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// looksWorseAt is the score of the worse test from which a step waits, although the check has not failed.
const looksWorseAt = 5

// Result is what the evidence shows so far.
type Result struct {
	Outcome refit.Outcome
	// LooksWorse is set if the candidate seems worse and that is not proven yet. No step ends meanwhile.
	LooksWorse bool
	// Worst is the entry with the strongest evidence against the candidate, if it fails or looks worse.
	Worst refit.Suspicion
	// Negligible is set on a pass that comes from the share of bad requests being too small to matter.
	Negligible bool
	// RequestsNeeded estimates how many more requests to the candidate an inconclusive test needs, if the two sides are
	// alike. It is infinite if no number would do.
	RequestsNeeded float64
}

// Result reads the three tests.
func (t Test) Result(evidence *refit.ComparisonEvidence) Result {
	scores := &evidence.Scores
	result := Result{Outcome: refit.OutcomeInconclusive}
	var worse float64
	for _, entry := range scores.Worse {
		worse += mean(entry.Wealth)
		if worstFirst(entry, result.Worst) < 0 {
			result.Worst = entry
		}
	}
	// These are the logarithms of how far each way to pass still has to go.
	noWorseGap := -math.Log(2 * mean(scores.NoWorse) / noWorseToPass)
	negligibleGap := -(scores.Negligible + math.Log(negligibleRiskShare*passRisk))
	worstByCounts, worseByCounts := t.worseByCounts(scores)

	switch {
	case result.Worst.Disasters >= brokenWindows || worse >= float64(max(1, t.Comparisons))/failRisk:
		result.Outcome = refit.OutcomeFail
	case result.Worst.Disasters > 0 || (worse >= looksWorseAt && t.estimatedOverMargin(result.Worst, scores)):
		result.LooksWorse = true
	case scores.Cleared || negligibleGap <= 0:
		result.Outcome = refit.OutcomePass
		result.Negligible = !scores.Cleared
	case worseByCounts:
		result.Worst = worstByCounts
		result.LooksWorse = true
	default:
		result.RequestsNeeded = t.requestsNeeded(evidence, noWorseGap, negligibleGap)
	}
	return result
}

// estimatedOverMargin keeps a candidate that is over its tolerance, but well within the margin, from delaying steps.
// A single workload's score is already for the margin.
func (t Test) estimatedOverMargin(entry refit.Suspicion, scores *refit.Scores) bool {
	return entry.Workload != "" || scores.Ratio.Candidate >= t.Margin()*scores.Ratio.Stable
}

// requestsNeeded divides each gap by what a request adds to that score on average, and returns the smaller result.
func (t Test) requestsNeeded(evidence *refit.ComparisonEvidence, noWorseGap, negligibleGap float64) float64 {
	candidate, stable := evidence.Candidate, evidence.Stable
	errorRate := float64(candidate.Bad+stable.Bad) / float64(max(1, candidate.Total+stable.Total))
	needed := math.Inf(1)

	gainPerRequest := errorRate*math.Log(negligibleTarget) + (1-errorRate)*t.gainPerGoodRequest()
	if t.Negligible > 0 && gainPerRequest > 0 {
		needed = negligibleGap / gainPerRequest
	}
	if errorRate > 0 && stable.Total > 0 {
		// These are the candidate's shares of the bad requests if it is healthy, and if it is at the margin. What one bad
		// request adds is the Kullback-Leibler divergence between the two.
		ifHealthy := float64(candidate.Total) / float64(candidate.Total+stable.Total)
		ifWorse := t.Margin() * ifHealthy / (t.Margin()*ifHealthy + 1 - ifHealthy)
		gainPerBad := ifHealthy*math.Log(ifHealthy/ifWorse) + (1-ifHealthy)*math.Log((1-ifHealthy)/(1-ifWorse))
		needed = min(needed, noWorseGap/gainPerBad*ifHealthy/errorRate)
	}
	return needed
}
