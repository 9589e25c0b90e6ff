package stats

import (
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// tallyOf returns one window's tally for the candidate pods of a workload that include accepts. It is empty unless both
// sides have a value.
//
// The sums are those of the Mantel-Haenszel estimate of a ratio. Each window counts by how much it can tell, and a
// window in which something else makes both sides fail more cannot raise the ratio.
func tallyOf(workload Workload, expect expectations, include func(Pod) bool) refit.Tally {
	var tally refit.Tally
	// An exposure is a count times the pod's factor, so that a pod that was always worse is expected to be so.
	var candidateExposure, stableExposure, secondExposure, secondSum float64
	for _, pod := range workload.Candidate {
		if !include(pod) || pod.Count == 0 {
			continue
		}
		factor, unexplained := expect.of(pod)
		candidateExposure += pod.Count * factor
		tally.Candidate = plus(tally.Candidate, pod.Amount)
		tally.CandidatePods += float64(max(1, pod.Merged))
		tally.Unexplained += unexplained * float64(max(1, pod.Merged))
		if pod.SecondHalf {
			secondExposure += pod.Count * factor
			secondSum += pod.Sum
		}
	}
	for _, pod := range workload.Stable {
		factor, _ := expect.of(pod)
		stableExposure += pod.Count * factor
		tally.Stable = plus(tally.Stable, pod.Amount)
		tally.StablePods += float64(max(1, pod.Merged))
	}
	if candidateExposure == 0 || stableExposure == 0 {
		return refit.Tally{}
	}
	// What is typical is known from every pod that has a past, including those that now run the candidate.
	tally.StablePods = max(tally.StablePods, float64(len(expect.records)))

	stableShare := stableExposure / (stableExposure + candidateExposure)
	expectedFor := func(exposure float64) float64 { return exposure / stableExposure * tally.Stable.Sum * stableShare }
	tally.Ratio = refit.RatioSums{
		Observed: tally.Candidate.Sum * stableShare,
		Expected: expectedFor(candidateExposure),
		Variance: (tally.Candidate.Sum + tally.Stable.Sum) * stableShare * (1 - stableShare),
	}
	tally.SecondHalf = refit.RatioSums{
		Observed: secondSum * stableShare,
		Expected: expectedFor(secondExposure),
		Variance: tally.Ratio.Variance * secondExposure / candidateExposure,
	}
	tally.ExpectedIfTypical = expectedFor(tally.Candidate.Count * expect.typical)
	return tally
}

// asWindow completes the tally of one window, once all its workloads have been added to it.
//
// A window of values is scaled so that its two sums add up to 1. Those sums grow with the number of pods, and with a
// leak.
// Windows that are all far over the tolerance would otherwise seem to disagree.
func (t Test) asWindow(tally refit.Tally) refit.Tally {
	observed, expected := tally.Ratio.Observed, tally.Ratio.Expected
	if !t.CountsRequests {
		share := 0.5
		if observed+expected > 0 {
			share = observed / (observed + expected)
		}
		observed, expected = share, 1-share
	}
	tally.Windows = 1
	tally.ObservedSquares = observed * observed
	tally.ExpectedSquares = expected * expected
	tally.Products = observed * expected
	return tally
}

// addTally returns keep times old, plus more.
func addTally(old refit.Tally, keep float64, more refit.Tally) refit.Tally {
	add := func(old, more float64) float64 { return keep*old + more }
	addAmount := func(old, more refit.Amount) refit.Amount {
		return refit.Amount{Sum: add(old.Sum, more.Sum), Count: add(old.Count, more.Count)}
	}
	addRatio := func(old, more refit.RatioSums) refit.RatioSums {
		return refit.RatioSums{
			Observed: add(old.Observed, more.Observed),
			Expected: add(old.Expected, more.Expected),
			Variance: add(old.Variance, more.Variance),
		}
	}
	return refit.Tally{
		Windows:           add(old.Windows, more.Windows),
		Candidate:         addAmount(old.Candidate, more.Candidate),
		Stable:            addAmount(old.Stable, more.Stable),
		Ratio:             addRatio(old.Ratio, more.Ratio),
		SecondHalf:        addRatio(old.SecondHalf, more.SecondHalf),
		ExpectedIfTypical: add(old.ExpectedIfTypical, more.ExpectedIfTypical),
		ObservedSquares:   add(old.ObservedSquares, more.ObservedSquares),
		ExpectedSquares:   add(old.ExpectedSquares, more.ExpectedSquares),
		Products:          add(old.Products, more.Products),
		CandidatePods:     add(old.CandidatePods, more.CandidatePods),
		StablePods:        add(old.StablePods, more.StablePods),
		Unexplained:       add(old.Unexplained, more.Unexplained),
	}
}

// candidatePods is how many candidate pods a tally's windows had on average.
func candidatePods(tally refit.Tally) float64 { return tally.CandidatePods / max(1, tally.Windows) }
