package stats

import (
	"math"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// A Gate looks at its checks after every window, so a limit that suits one look would be crossed by chance far too
// often.
// The limits here and in fail.go were set by simulation, and make judge measures the error rates that they give.
const (
	// passScore is the score under the margin that a pass needs.
	passScore = 2.5
	// widePassRisk is the chance, in one look, of passing a candidate that is at the wide margin.
	widePassRisk = 0.02
	// With fewer than enoughPods, that risk grows in proportion. So few pods cannot show how much pods differ, and a
	// workload with one replica could otherwise never pass.
	enoughPods = 6
)

// clearingTally returns the tally that shows the candidate to be within its tolerance. If none does, it returns that of
// all the candidate pods. The settled one can pass a candidate whose warm-up is longer than the Gate's.
func (t Test) clearingTally(scores *refit.Scores) (tally refit.Tally, clears bool) {
	if len(scores.Groups) == 0 {
		return refit.Tally{}, false
	}
	overall := scores.Groups[0]
	undecided := func(v view) bool { return !v.withinMargin() || !v.withinWideMargin() }
	if !t.anyView(overall.All, scores, undecided) {
		return overall.All, true
	}
	// The settled pods of an earlier step must not speak for the new ones.
	coversMostPods := 2*candidatePods(overall.Settled) > candidatePods(overall.Recent)
	if coversMostPods && !t.anyView(overall.Settled, scores, undecided) {
		return overall.Settled, true
	}
	return overall.All, false
}

// tooSmallToCompare reports whether a gauge is negligible. A share of bad requests has to be shown to be.
func (v view) tooSmallToCompare() bool { return !v.test.CountsRequests && !v.matters() }

func (v view) withinMargin() bool {
	score := v.scoreByWindows(v.test.Margin())
	if v.test.CountsRequests {
		score = scoreByRequests(v.Ratio, v.test.Margin(), 1)
	}
	return v.tooSmallToCompare() || (v.ratio() <= v.test.Tolerance && score <= -passScore)
}

func (v view) withinWideMargin() bool {
	risk := widePassRisk * max(1, enoughPods*v.Windows/v.StablePods)
	return v.tooSmallToCompare() || v.chanceGivenPods(v.test.WideMargin(), true) <= risk
}

// worseThanBefore keeps a pass from standing whatever the candidate does once the stable pods are gone, or have no
// data. It cannot fail a check, because the cause may be an outage of something else.
func (t Test) worseThanBefore(scores *refit.Scores, before refit.Tally) bool {
	now := scores.Uncompared
	if now.Count == 0 || before.Windows == 0 {
		return false
	}
	expected := max(Value(before.Candidate), Value(before.Stable)) * now.Count
	if t.CountsRequests {
		const standardErrors = 3
		limit := t.WideMargin() * expected
		return Value(now) > t.Negligible && now.Sum > limit+standardErrors*math.Sqrt((limit+1)*dispersionOf(&scores.Baseline))
	}
	change := refit.Tally{Candidate: now, Stable: before.Candidate}
	change.Ratio = refit.RatioSums{Observed: Value(now), Expected: Value(before.Candidate)}
	return t.anyView(change, scores, func(v view) bool { return v.over(t.WideMargin()) })
}
