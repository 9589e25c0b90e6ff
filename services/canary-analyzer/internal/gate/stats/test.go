package stats

import (
	"cmp"
	"math"
	"slices"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	// maxWorkloadGroups is how many single workloads' sums are kept, which bounds the size of a GateRun.
	maxWorkloadGroups = 8

	// A tally starts to forget once it has fullWindows, and for bad requests also fullVariance, which gives its ratio to
	// within 7%. Otherwise a long healthy start would hide a regression that begins later.
	fullWindows  = 20
	fullVariance = 200
	// keepRecent is how much of the recent tally is kept with each window.
	keepRecent = 0.75

	// brokenFactor is how many times its tolerance a candidate must measure to be plainly broken. That is more than a
	// warm-up or a bad node usually explains.
	brokenFactor = 8
	// Half that factor is enough if brokenShare of the requests are bad. Either way it takes brokenMinBad of them.
	brokenShare  = 0.25
	brokenMinBad = 10
)

// Test is one comparison's settings.
type Test struct {
	// CountsRequests is set if the values are shares of bad requests. Their counts then tell how exact they are.
	CountsRequests bool
	Worse          refit.Direction
	// Tolerance is how many times worse the candidate may measure.
	Tolerance float64
	// Negligible is the value below which the candidate passes in any case.
	Negligible float64
	// MinTraffic is the share of its requests below which a candidate pod is idle, or zero.
	MinTraffic float64
	// Comparisons is how many the Gate has. They share the risk of a wrong failure.
	Comparisons int
	// CanAddPods is set if the run will get more candidate pods before it ends.
	CanAddPods bool
}

// Margin is the ratio that a pass rules out.
func (t Test) Margin() float64 { return t.Tolerance * 4 / 3 }

// WideMargin is the ratio that a pass rules out even if errors come in bursts, or pods differ. It is also the tolerance
// for a single workload of a fleet, because among many workloads some will differ by the chance of where their pods
// run.
func (t Test) WideMargin() float64 {
	if t.CountsRequests {
		return 2 * t.Tolerance
	}
	return t.Margin()
}

// restartVariance allows for how much a restart alone changes a pod.
func (t Test) restartVariance() float64 {
	if t.CountsRequests {
		return 0.15 * 0.15
	}
	return 0.05 * 0.05
}

// Observe adds a window of the run to the evidence.
func (t Test) Observe(evidence *refit.ComparisonEvidence, window Window) {
	scores := &evidence.Scores
	t.ObservePast(evidence, window)
	if t.CountsRequests {
		candidate, stable := window.Sides()
		addRequests(&evidence.Candidate, candidate)
		addRequests(&evidence.Stable, stable)
		t.scoreNegligible(scores, candidate)
		t.observeIdle(scores, window)
	}

	podVariance := t.spreadOf(&scores.Baseline).variance()
	var all, settled refit.Tally
	for _, workload := range window.Workloads {
		expect := t.expectationsFor(&scores.Baseline, workload.Name, podVariance)
		ownAll := tallyOf(workload, expect, func(Pod) bool { return true })
		ownSettled := tallyOf(workload, expect, func(pod Pod) bool { return pod.Settled })
		if len(window.Workloads) > 1 {
			t.addToGroup(scores, workload.Name, ownAll, ownSettled)
		}
		all = addTally(all, 1, ownAll)
		settled = addTally(settled, 1, ownSettled)
	}
	if all.CandidatePods == 0 {
		candidate, _ := window.Sides()
		recent := refit.Amount{Sum: keepRecent * scores.Uncompared.Sum, Count: keepRecent * scores.Uncompared.Count}
		scores.Uncompared = plus(recent, candidate)
		return
	}
	scores.Uncompared = refit.Amount{}
	t.addToGroup(scores, "", all, settled)
	t.dropBestGroups(scores)
	_, scores.Cleared = t.clearingTally(scores)
}

func addRequests(requests *refit.Requests, amount refit.Amount) {
	requests.Bad += int64(math.Round(amount.Sum))
	requests.Total += int64(math.Round(amount.Count))
}

// addToGroup adds one window to a workload's group, or to that of all workloads if the name is empty.
func (t Test) addToGroup(scores *refit.Scores, workload string, all, settled refit.Tally) {
	if all.CandidatePods == 0 {
		return
	}
	i := slices.IndexFunc(scores.Groups, func(group refit.Group) bool { return group.Workload == workload })
	if i < 0 {
		i = len(scores.Groups)
		scores.Groups = append(scores.Groups, refit.Group{Workload: workload})
	}
	group := &scores.Groups[i]
	all = t.asWindow(all)
	group.All = addTally(group.All, t.keep(group.All, &scores.Baseline), all)
	group.Recent = addTally(group.Recent, keepRecent, all)
	if t.plainlyBroken(all, &scores.Baseline) {
		group.BrokenWindows++
	} else {
		group.BrokenWindows = 0
	}
	if settled.CandidatePods == 0 {
		return
	}
	// What was measured on half as many pods says much less about the revision, and would outweigh the new pods for long.
	if group.Settled.Windows >= 2 && settled.CandidatePods >= 2*candidatePods(group.Settled) {
		group.Settled = refit.Tally{}
	}
	group.Settled = addTally(group.Settled, t.keep(group.Settled, &scores.Baseline), t.asWindow(settled))
}

// keep is how much of a tally is kept when a window is added.
func (t Test) keep(tally refit.Tally, baseline *refit.Baseline) float64 {
	exact := !t.CountsRequests || tally.Ratio.Variance >= fullVariance*dispersionOf(baseline)
	if tally.Windows >= fullWindows && exact {
		return 1 - 1.0/fullWindows
	}
	return 1
}

// plainlyBroken reports whether one window has far more bad requests on the candidate than anything but the revision
// would explain.
func (t Test) plainlyBroken(window refit.Tally, baseline *refit.Baseline) bool {
	share := Value(window.Candidate)
	enough := window.Candidate.Sum >= max(brokenMinBad, 3*dispersionOf(baseline))
	if !t.CountsRequests || !enough || share <= t.Negligible {
		return false
	}
	factor := brokenFactor * t.Tolerance
	if share >= brokenShare {
		factor /= 2
	}
	// The stable pods may have had few bad requests in this window by chance.
	const minScore = 1.5
	return window.Ratio.Observed >= factor*window.Ratio.Expected && scoreByRequests(window.Ratio, factor/2, 1) >= minScore
}

// dropBestGroups puts the group of all workloads first, and keeps the worst of the others. Dropping one can delay a
// failure, but never cause one.
func (t Test) dropBestGroups(scores *refit.Scores) {
	badness := map[string]float64{"": math.Inf(1)}
	for _, group := range scores.Groups {
		for _, all := range t.views(group.All, &scores.Baseline) {
			badness[group.Workload] = max(badness[group.Workload], all.ratio()*max(1, all.earlyScore(t.Tolerance)))
		}
	}
	worstFirst := func(a, b refit.Group) int { return cmp.Compare(badness[b.Workload], badness[a.Workload]) }
	slices.SortStableFunc(scores.Groups, worstFirst)
	scores.Groups = scores.Groups[:min(len(scores.Groups), 1+maxWorkloadGroups)]
}
