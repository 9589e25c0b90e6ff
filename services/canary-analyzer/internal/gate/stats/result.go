package stats

import (
	"math"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// leaningAt is the wealth from which a bet that the candidate is worse keeps a step from ending.
const leaningAt = 5

// Result is what the evidence comes to.
type Result struct {
	Outcome refit.Outcome
	// Suspect is where the evidence against the candidate is strongest, if it fails or is Leaning.
	Suspect refit.Suspicion
	// Leaning is set if the candidate looks worse, and that is not proven yet. No step ends meanwhile.
	Leaning bool
	// Negligible is set on a pass that comes from the share being too small to matter.
	Negligible bool
	// Needed estimates how many more requests to the candidate an inconclusive test takes, if the arms are
	// alike. It is infinite if no number would do.
	Needed float64
}

// Result judges the evidence so far.
func (t Test) Result(evidence *refit.ComparisonEvidence) Result {
	scores := &evidence.Scores
	result := Result{Outcome: refit.OutcomeInconclusive}
	var worse float64
	for _, suspicion := range scores.Worse {
		worse += mean(suspicion.Wealth)
		if suspicion.Disasters > result.Suspect.Disasters ||
			(suspicion.Disasters == result.Suspect.Disasters && mean(suspicion.Wealth) > mean(result.Suspect.Wealth)) {
			result.Suspect = suspicion
		}
	}
	relative, absolute := math.Log(
		2*mean(scores.NoWorse)/noWorseGoal,
	), scores.Negligible+math.Log(
		negligibleStake*passRisk,
	)
	counted, worseByCounts := t.worseByCounts(scores)
	switch {
	case result.Suspect.Disasters >= disasterWindows || worse >= float64(max(1, t.Peers))/worseRisk:
		result.Outcome = refit.OutcomeFail
	case result.Suspect.Disasters > 0 || (worse >= leaningAt && t.looksWorse(result.Suspect, scores)):
		result.Leaning = true
	case scores.Cleared || absolute >= 0:
		result.Outcome, result.Negligible = refit.OutcomePass, !scores.Cleared
	case worseByCounts:
		result.Suspect, result.Leaning = counted, true
	default:
		result.Needed = t.needed(evidence, -relative, -absolute)
	}
	return result
}

// looksWorse keeps a candidate that is over its tolerance but well within the margin from holding up steps.
func (t Test) looksWorse(suspect refit.Suspicion, scores *refit.Scores) bool {
	return suspect.Workload != "" || scores.Ratio.Candidate >= t.Margin()*scores.Ratio.Stable
}

// needed takes how far each way to a pass has to go, as logarithms.
func (t Test) needed(evidence *refit.ComparisonEvidence, relative, absolute float64) float64 {
	candidate, stable := evidence.Candidate, evidence.Stable
	needed := math.Inf(1)
	share := float64(candidate.Bad+stable.Bad) / float64(max(1, candidate.Total+stable.Total))
	if gain := share*math.Log(negligibleTarget) + (1-share)*t.gainPerCleanRequest(); t.Negligible > 0 && gain > 0 {
		needed = absolute / gain
	}
	if share > 0 && stable.Total > 0 {
		weight := float64(candidate.Total) / float64(candidate.Total+stable.Total)
		ifWorse := t.Margin() * weight / (t.Margin()*weight + 1 - weight)
		perBad := weight*math.Log(weight/ifWorse) + (1-weight)*math.Log((1-weight)/(1-ifWorse))
		needed = min(needed, relative/perBad*weight/share)
	}
	return needed
}
