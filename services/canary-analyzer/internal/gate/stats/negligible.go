package stats

import (
	"math"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	// negligibleOdds is the likelihood ratio at which a share of bad requests is shown to be negligible. A candidate whose
	// share is not reaches it at most once in so many runs.
	negligibleOdds = 400
	// maxNegligibleOdds caps that ratio, so that a long healthy start can still be outweighed by a late regression.
	maxNegligibleOdds = 1000
	// negligibleTarget is the share, as a part of the negligible one, at which the test passes soonest.
	negligibleTarget = 0.2
)

// scoreNegligible updates the logarithm of the likelihood ratio. It counts requests one by one, and so assumes that
// they fail independently.
func (t Test) scoreNegligible(scores *refit.Scores, candidate refit.Amount) {
	if t.Negligible <= 0 {
		return
	}
	good := candidate.Count - candidate.Sum
	gain := candidate.Sum*math.Log(negligibleTarget) + good*t.gainPerGoodRequest()
	scores.Negligible = min(scores.Negligible+gain, math.Log(maxNegligibleOdds))
}

func (t Test) gainPerGoodRequest() float64 {
	return math.Log1p(-negligibleTarget*t.Negligible) - math.Log1p(-t.Negligible)
}

func shownNegligible(scores *refit.Scores) bool { return scores.Negligible >= math.Log(negligibleOdds) }

// requestsUntilNegligible estimates how many more requests the test needs at this error rate. It may be infinite.
func (t Test) requestsUntilNegligible(scores *refit.Scores, errorRate float64) float64 {
	gainPerRequest := errorRate*math.Log(negligibleTarget) + (1-errorRate)*t.gainPerGoodRequest()
	if gainPerRequest <= 0 {
		return math.Inf(1)
	}
	return (math.Log(negligibleOdds) - scores.Negligible) / gainPerRequest
}
