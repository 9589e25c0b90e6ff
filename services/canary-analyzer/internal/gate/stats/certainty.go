package stats

import (
	"math"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// maxRatio stands in for a ratio whose denominator is zero, and its inverse for one whose numerator is.
const maxRatio = 1e6

// minWindows is how many windows it takes to tell how well they agree.
const minWindows = 3

// view is a tally as seen in one direction. Its ratios are above 1 if the candidate is worse in that direction.
type view struct {
	refit.Tally
	test     Test
	baseline *refit.Baseline
	// lower is set if a lower value is worse.
	lower bool
}

// views returns a view of the tally for each direction that is worse.
func (t Test) views(tally refit.Tally, baseline *refit.Baseline) []view {
	higher := view{Tally: tally, test: t, baseline: baseline}
	lower := view{Tally: tally, test: t, baseline: baseline, lower: true}
	switch t.Worse {
	case refit.Lower:
		return []view{lower}
	case refit.Either:
		return []view{higher, lower}
	default:
		return []view{higher}
	}
}

// of returns the same view of another tally.
func (v view) of(tally refit.Tally) view {
	v.Tally = tally
	return v
}

// orient swaps an observed and an expected value, if lower is worse.
func (v view) orient(observed, expected float64) (numerator, denominator float64) {
	if v.lower {
		return expected, observed
	}
	return observed, expected
}

func (v view) ratioTo(expected float64) float64 {
	numerator, denominator := v.orient(v.Ratio.Observed, expected)
	if numerator == denominator {
		return 1
	}
	return min(max(numerator/denominator, 1/maxRatio), maxRatio)
}

// ratio is how many times worse the candidate measures.
func (v view) ratio() float64 { return v.ratioTo(v.Ratio.Expected) }

// matters reports whether the value in the ratio's numerator is more than negligible.
func (v view) matters() bool {
	numerator, _ := v.orient(Value(v.Candidate), Value(v.Stable))
	return numerator > v.test.Negligible
}

func (v view) over(limit float64) bool { return v.matters() && v.ratio() > limit }

// scoreByRequests is how many standard errors the ratio is above limit, or below it if negative. It takes the bad
// requests to vary dispersion times as much as independent ones.
func scoreByRequests(sums refit.RatioSums, limit, dispersion float64) float64 {
	if sums.Variance <= 0 {
		return 0
	}
	excess := sums.Observed - limit*sums.Expected
	// Counts are whole numbers, and a few of them are not normally distributed. This is the usual correction for that.
	const continuity = 0.5
	corrected := math.Copysign(max(0, math.Abs(excess)-continuity), excess)
	return corrected / math.Sqrt(limit*sums.Variance*dispersion)
}

// scoreByWindows is such a score that goes only by how well the windows agree with each other. One burst, however
// large, scores about 1.
//
// It is Student's t of the windows' excesses, turned into a normal score by Wallace's approximation.
func (v view) scoreByWindows(limit float64) float64 {
	numerator, denominator := v.orient(v.Ratio.Observed, v.Ratio.Expected)
	numeratorSquares, denominatorSquares := v.orient(v.ObservedSquares, v.ExpectedSquares)
	if !v.test.CountsRequests {
		// These are the sums of the scaled values. Since a window's two add up to 1, each is its square plus their product.
		numerator, denominator = numeratorSquares+v.Products, denominatorSquares+v.Products
	}
	excess := numerator - limit*denominator
	squares := numeratorSquares - 2*limit*v.Products + limit*limit*denominatorSquares
	if v.Windows < minWindows || squares <= 0 {
		return 0
	}
	// The cap is for windows that agree exactly, as those of a constant gauge do.
	agreement := min(excess*excess/(v.Windows*squares), 0.999)
	freedom := v.Windows - 1
	return math.Copysign(math.Sqrt(-freedom*math.Log1p(-agreement))*(8*freedom+1)/(8*freedom+3), excess)
}

// earlyScore is the quickest sign that the ratio is above limit. One burst can raise it, so it never fails a check.
func (v view) earlyScore(limit float64) float64 {
	if v.test.CountsRequests {
		return scoreByRequests(v.Ratio, limit, dispersionOf(v.baseline))
	}
	return v.scoreByWindows(limit)
}

// score is the weaker of the two scores.
func (v view) score(limit float64) float64 {
	early, byWindows := v.earlyScore(limit), v.scoreByWindows(limit)
	if math.Abs(early) < math.Abs(byWindows) {
		return early
	}
	return byWindows
}

// chanceGivenPods is the probability of measuring a ratio this far from limit, if limit is the revision's true ratio.
// It allows for the chance of which pods run the candidate, which more windows do not reduce.
//
// With usePast, each pod is expected to differ from the others as it did before. Otherwise it is taken for a new pod.
func (v view) chanceGivenPods(limit float64, usePast bool) float64 {
	ratio, unexplained := v.ratioTo(v.ExpectedIfTypical), 1.0
	if usePast {
		ratio, unexplained = v.ratio(), v.Unexplained/v.CandidatePods
	}
	score := v.score(limit)
	if score == 0 || (ratio > limit) != (score > 0) {
		return 1
	}
	const maxGap = 3
	gap := func(ratio float64) float64 { return min(math.Abs(math.Log(ratio/limit)), maxGap) }
	// The standard error that comes from the windows is worked back from their score.
	windowError := gap(v.ratio()) / score

	candidates, stable := candidatePods(v.Tally), v.StablePods/v.Windows
	fixed := windowError*windowError + v.test.restartVariance()/candidates
	return v.test.spreadOf(v.baseline).chanceOf(gap(ratio), fixed, unexplained*(1/candidates+1/stable))
}
