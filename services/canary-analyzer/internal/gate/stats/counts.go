package stats

import (
	"math"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// clearOdds is how many times better the observed shares must explain the counts than the tolerated ones do.
const clearOdds = 100

// worseByCounts returns where the requests counted so far clearly point to a worse candidate, if anywhere.
//
// A score rises only so much in one window, however many requests the window has, so it takes several windows to
// notice even a candidate that is far worse. A step can be over by then. The counts show it at once, but they
// treat requests as independent, which a burst of errors is not. So they may delay a step and never fail a check.
func (t Test) worseByCounts(scores *refit.Scores) (refit.Suspicion, bool) {
	for _, entry := range scores.Worse {
		tolerated := t.Tolerance
		if entry.Workload != "" {
			tolerated = t.Margin()
		} else if !scoreHasRisen(entry, scores.Bets) {
			continue
		}
		if t.estimatedOverMargin(entry, scores) && clearlyOver(entry.Candidate, entry.Stable, tolerated) {
			return entry, true
		}
	}
	return refit.Suspicion{}, false
}

// scoreHasRisen tells a candidate that is worse window after window from one that had a burst of errors: the score
// for all workloads falls again in the windows after a burst, while the counts stay high for long.
func scoreHasRisen(overall refit.Suspicion, windows int32) bool {
	topUps := float64(windows) / float64(windows+1)
	return mean(overall.Wealth) > topUps
}

// clearlyOver reports whether the candidate's share of bad requests is at least twice what is tolerated, on too
// many requests for that to be chance. tolerated is a multiple of the stable share. The second part is a
// likelihood-ratio test of how the bad requests are split between the sides.
func clearlyOver(candidate, stable refit.Requests, tolerated float64) bool {
	if candidate.Bad == 0 || stable.Total == 0 {
		return false
	}
	candidateBad, stableBad := float64(candidate.Bad), float64(stable.Bad)
	// toleratedSplit is how many bad requests the candidate may have for each that the stable pods have.
	toleratedSplit := tolerated * float64(candidate.Total) / float64(stable.Total)
	if candidateBad < 2*toleratedSplit*stableBad {
		return false
	}
	stableExpected := (candidateBad + stableBad) / (1 + toleratedSplit)
	logOdds := candidateBad * math.Log(candidateBad/(stableExpected*toleratedSplit))
	if stableBad > 0 {
		logOdds += stableBad * math.Log(stableBad/stableExpected)
	}
	return logOdds >= math.Log(clearOdds)
}
