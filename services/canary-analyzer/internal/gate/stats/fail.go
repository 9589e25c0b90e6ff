package stats

import (
	"math"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	// failRisk is the chance, in one look, of taking a candidate that is at its tolerance for one that is over it.
	failRisk = 0.002
	// podFailRisk is the chance of taking pods that merely differ for a worse revision. A gauge gets a larger one, because
	// its tolerance alone keeps most such pods from failing.
	podFailRisk      = 0.007
	gaugePodFailRisk = 0.008
	// afreshFactor allows that risk to be larger if it also takes a restart that changes how a pod differs.
	afreshFactor = 4
	// halfScore is the score over the tolerance that each half of the candidate pods needs, to confirm the other half.
	halfScore = 1.2
	// looksWorseRisk is the chance, in one look, of making a step wait for a candidate that is at its tolerance.
	looksWorseRisk = 0.01
	// maxBrokenWindows in a row fail a check. One is not enough, because the start of a shared outage can show in one
	// side's scrape before the other's.
	maxBrokenWindows = 2
)

// examination looks for signs that one group is worse, in one direction.
type examination struct {
	test                 Test
	group                refit.Group
	all, settled, recent view
	tolerance            float64
	// tests is how many such examinations share the risk of a wrong failure.
	tests float64
}

func (t Test) examine(group refit.Group, all view) examination {
	e := examination{
		test:      t,
		group:     group,
		all:       all,
		settled:   all.of(group.Settled),
		recent:    all.of(group.Recent),
		tolerance: t.Tolerance,
		tests:     float64(max(1, t.Comparisons)),
	}
	if t.Worse == refit.Either {
		e.tests *= 2
	}
	if group.Workload != "" {
		e.tolerance = t.WideMargin()
		e.tests *= float64(max(2, len(all.baseline.Workloads)))
	}
	return e
}

// worseResult reports false if there is no sign that the group is worse.
func (e examination) worseResult() (Result, bool) {
	result := Result{Outcome: refit.OutcomeFail, Cause: OverTolerance, Workload: e.group.Workload, Tally: e.group.All}
	// A regression that began after a long healthy start does not show in the sums of the whole run yet.
	if !e.all.over(e.tolerance) {
		result.Tally = e.group.Recent
	}
	if e.group.BrokenWindows >= maxBrokenWindows || e.farWorse() {
		return result, true
	}

	proven := e.shownOver(e.settled, e.tolerance)
	if proven {
		result.Tally = e.group.Settled
	}
	if proven && e.revisionIsTheCause() {
		return result, true
	}
	result.Outcome = refit.OutcomeInconclusive
	result.LooksWorse = true
	if proven && e.group.BrokenWindows == 0 {
		result.WorseOnPods = int32(math.Round(candidatePods(e.group.Settled)))
	}
	return result, e.group.BrokenWindows > 0 || e.looksWorse()
}

func (e examination) shownOver(v view, limit float64) bool {
	return v.over(limit) && normalTail(v.score(limit)) <= failRisk/e.tests
}

// farWorse needs neither settled pods nor a second pod. It is for a candidate that is plainly broken, but has too
// little traffic for a single window to show it, or whose value is a gauge.
func (e examination) farWorse() bool {
	factor := brokenFactor * e.test.Tolerance
	return e.all.over(factor) && e.shownOver(e.all, factor/2)
}

// revisionIsTheCause reports whether pods that are proven worse are so because of their revision. A restart may or may
// not keep what made a pod differ before, so the difference has to be too large for chance either way.
func (e examination) revisionIsTheCause() bool {
	risk := podFailRisk / e.tests
	if !e.test.CountsRequests {
		risk = gaugePodFailRisk / e.tests
	}
	if e.settled.chanceGivenPods(1, true) > risk {
		return false
	}
	if havePasts := e.settled.Unexplained < 0.99*e.settled.CandidatePods; havePasts {
		return e.settled.chanceGivenPods(1, false) <= afreshFactor*risk
	}
	return !e.test.CountsRequests || e.confirmedBySecondPod()
}

// confirmedBySecondPod keeps one new pod on a bad node from failing a check. Such nodes are rare, so how much the
// stable pods differ does not reveal the risk. Each half of the candidate pods must therefore have too many bad
// requests.
func (e examination) confirmedBySecondPod() bool {
	tally := e.group.Settled
	whole, second := tally.Ratio, tally.SecondHalf
	if second.Variance == 0 {
		// A proxy's series cannot be halved, but they may be of several pods.
		return candidatePods(tally) >= 2 || !e.test.CanAddPods
	}
	first := refit.RatioSums{
		Observed: whole.Observed - second.Observed,
		Expected: whole.Expected - second.Expected,
		Variance: whole.Variance - second.Variance,
	}
	confirms := func(half refit.RatioSums) bool {
		return scoreByRequests(half, e.tolerance, dispersionOf(e.all.baseline)) >= halfScore
	}
	return confirms(first) && confirms(second)
}

// looksWorse needs the latest windows to be over the tolerance too. A burst or a warm-up that is over stays in the
// other tallies for long, and must not keep the step waiting.
func (e examination) looksWorse() bool {
	showsIt := func(v view) bool { return normalTail(v.earlyScore(e.tolerance)) <= looksWorseRisk/e.tests }
	// A value has no counts that could show it early, and a step may be over before enough windows agree.
	suspectValue := !e.test.CountsRequests && (e.all.Windows < minWindows || e.recent.over(e.tolerance*e.test.Tolerance))
	return e.recent.over(e.tolerance) && (suspectValue || showsIt(e.all) || showsIt(e.settled) || showsIt(e.recent))
}
