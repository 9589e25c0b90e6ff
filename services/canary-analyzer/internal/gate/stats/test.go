package stats

import (
	"cmp"
	"math"
	"slices"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// The risks of a wrong result.
const (
	// failRisk bounds the chance of failing a candidate that is within its tolerance, over all of a Gate's comparisons.
	failRisk = 0.02
	// passRisk bounds the chance of passing one that has twice its tolerance.
	passRisk = 0.05
	// negligibleRiskShare is the part of passRisk that the negligible test gets. The no-worse test gets the rest.
	negligibleRiskShare = 0.05
)

// The no-worse and negligible tests.
const (
	// noWorseToPass is the score at which the no-worse test passes.
	noWorseToPass = 1 / passRisk / (1 - negligibleRiskShare)
	// keepPassAbove is the part of that score below which a pass is lost again.
	keepPassAbove = 0.05
	// maxPassScore caps the scores, so that a long healthy start can still be outweighed by a late regression.
	maxPassScore = 1000
	// The no-worse test has a cautious score and a bold one. The bold one starts at boldStart, and has boldWeight.
	boldStart  = 0.1
	boldWeight = 0.95
	// cautiousErrors is the number of independent errors in a window that the cautious score's weight is best for.
	cautiousErrors = 1.3
	// negligibleTarget is the error rate, as a part of the negligible one, at which the negligible test passes soonest.
	negligibleTarget = 0.2
)

// The worse test.
const (
	// perWorkloadShare is the part of failRisk that goes to testing each workload of a fleet alone.
	perWorkloadShare = 0.3
	// maxWorkloadScores is how many workloads' scores are kept, which bounds the size of a GateRun.
	maxWorkloadScores = 8

	// A candidate is plainly broken in a window if brokenShare of its requests are bad, and at least brokenMinBad, and
	// that is brokenFactor times what is tolerated. It fails after brokenWindows in a row. One is not enough, because the
	// start of a shared outage can show in one side's scrape before the other's.
	brokenShare   = 0.25
	brokenMinBad  = 10
	brokenFactor  = 4
	brokenWindows = 2
)

// worseWeights are the weights of the worse test's two scores. The first suits rare errors, and the second many.
func worseWeights() []float64 { return []float64{0.5, 0.9} }

// Test is one comparison's settings.
type Test struct {
	// Tolerance is how many times the stable share of bad requests the candidate may have.
	Tolerance float64
	// Negligible is the share of bad requests below which the candidate passes in any case.
	Negligible float64
	// Comparisons is how many the Gate has. They share the risk of a wrong failure.
	Comparisons int
}

// Margin is how many times the stable share a pass rules out. A single workload of a fleet must also be over it to fail
// the check, because among many workloads some will differ by the chance of where their pods run.
func (t Test) Margin() float64 { return 2 * t.Tolerance }

// Observe adds a window to the evidence.
func (t Test) Observe(evidence *refit.ComparisonEvidence, window Window) {
	scores := &evidence.Scores
	var comparable []Workload
	var allCandidates Counts
	for _, workload := range window.Workloads {
		candidate, stable := workload.Candidate.Sum(), workload.Stable.Sum()
		allCandidates = allCandidates.plus(candidate)
		if candidate.Total == 0 {
			continue
		}
		addCounts(&evidence.Candidate, candidate)
		if stable.Total == 0 {
			continue
		}
		addCounts(&evidence.Stable, stable)
		// These sums are the Mantel-Haenszel estimate of the ratio of the two error rates.
		scores.Ratio.Candidate += candidate.Bad * stable.Total / (candidate.Total + stable.Total)
		scores.Ratio.Stable += stable.Bad * candidate.Total / (candidate.Total + stable.Total)
		comparable = append(comparable, workload)
	}
	t.scoreNegligible(scores, allCandidates)
	if len(comparable) > 0 {
		t.scoreWorse(scores, comparable)
		t.scoreNoWorse(scores, comparable)
	}
}

func addCounts(requests *refit.Requests, counts Counts) {
	requests.Bad += int64(math.Round(counts.Bad))
	requests.Total += int64(math.Round(counts.Total))
}

// scoreNegligible is a likelihood ratio, kept as a logarithm. Unlike the other tests it counts requests one by one, and
// so assumes that they fail independently.
func (t Test) scoreNegligible(scores *refit.Scores, candidates Counts) {
	if t.Negligible <= 0 {
		return
	}
	good := candidates.Total - candidates.Bad
	gain := candidates.Bad*math.Log(negligibleTarget) + good*t.gainPerGoodRequest()
	scores.Negligible = min(scores.Negligible+gain, math.Log(maxPassScore))
}

func (t Test) gainPerGoodRequest() float64 {
	return math.Log1p(-negligibleTarget*t.Negligible) - math.Log1p(-t.Negligible)
}

// scoreNoWorse rises when the stable side has more of the bad requests than it would beside a candidate at the margin.
func (t Test) scoreNoWorse(scores *refit.Scores, workloads []Workload) {
	if len(scores.NoWorse) != 2 {
		scores.NoWorse = []float64{1 - boldStart, boldStart}
	}
	var candidate, stable float64
	for _, workload := range workloads {
		candidate += workload.Candidate.Sum().Total
		stable += workload.Stable.Sum().Total
	}
	cautiousWeight := 1 - math.Pow((t.Margin()*candidate+stable)/(t.Margin()*(candidate+stable)), cautiousErrors)
	seen := excess(workloads, stableSide, 1/t.Margin())
	for i, weight := range []float64{cautiousWeight, boldWeight} {
		scores.NoWorse[i] = min(scores.NoWorse[i]*(1+weight*(seen-1)), maxPassScore)
	}
	// The guarantee is about ever reaching noWorseToPass, so a pass may stand while the score dips by chance.
	total := scores.NoWorse[0] + scores.NoWorse[1]
	stillPasses := scores.Cleared && total >= noWorseToPass*keepPassAbove
	scores.Cleared = total >= noWorseToPass || stillPasses
}

// scoreWorse rises when the candidate has more of the bad requests than its tolerance allows.
//
// A score that started at 1 would fall so far during a healthy start that a later regression could not lift it. So it
// starts at 0, and each window with bad requests adds a top-up: 1/2, 1/6, 1/12 and so on, which sum to 1.
func (t Test) scoreWorse(scores *refit.Scores, workloads []Workload) {
	hasBadRequests := func(w Workload) bool { return w.Candidate.Sum().Bad+w.Stable.Sum().Bad > 0 }
	var topUp float64
	if slices.ContainsFunc(workloads, hasBadRequests) {
		scores.Bets++
		topUp = 1 / (float64(scores.Bets) * float64(scores.Bets+1))
	}
	if len(workloads) > 1 {
		for i, workload := range workloads {
			ownTopUp := topUp * perWorkloadShare / float64(len(workloads))
			t.updateWorse(worseScoreOf(scores, workload.Name), workloads[i:i+1], t.Margin(), ownTopUp)
		}
		topUp *= 1 - perWorkloadShare
	}
	t.updateWorse(worseScoreOf(scores, ""), workloads, t.Tolerance, topUp)

	// Only the highest scores are kept. Dropping one can delay a failure, but never cause a wrong one.
	slices.SortStableFunc(scores.Worse, overallThenWorstFirst)
	scores.Worse = scores.Worse[:min(len(scores.Worse), 1+maxWorkloadScores)]
}

func overallThenWorstFirst(a, b refit.Suspicion) int {
	if aOverall, bOverall := a.Workload == "", b.Workload == ""; aOverall != bOverall {
		return cmp.Compare(a.Workload, b.Workload)
	}
	return worstFirst(a, b)
}

func worstFirst(a, b refit.Suspicion) int {
	return cmp.Or(cmp.Compare(b.Disasters, a.Disasters), cmp.Compare(mean(b.Wealth), mean(a.Wealth)))
}

// worseScoreOf returns a workload's entry, and adds it if there is none. The entry with no name is for all workloads.
func worseScoreOf(scores *refit.Scores, workload string) *refit.Suspicion {
	for i := range scores.Worse {
		if scores.Worse[i].Workload == workload {
			return &scores.Worse[i]
		}
	}
	scores.Worse = append(scores.Worse, refit.Suspicion{Workload: workload})
	return &scores.Worse[len(scores.Worse)-1]
}

// updateWorse adds a window to one entry, which tests that the candidate's error rate is over factor times the stable.
func (t Test) updateWorse(entry *refit.Suspicion, workloads []Workload, factor, topUp float64) {
	weights := worseWeights()
	if len(entry.Wealth) != len(weights) {
		entry.Wealth = make([]float64, len(weights))
	}
	seen := excess(workloads, candidateSide, factor)
	for i, weight := range weights {
		// The cap keeps the score finite, since JSON has no infinity.
		entry.Wealth[i] = min((entry.Wealth[i]+topUp)*(1+weight*(seen-1)), math.MaxFloat32)
	}

	var candidates Counts
	var badAtStableRate float64
	for _, workload := range workloads {
		candidate, stable := workload.Candidate.Sum(), workload.Stable.Sum()
		candidates = candidates.plus(candidate)
		badAtStableRate += candidate.Total * stable.share()
		addCounts(&entry.Candidate, candidate)
		addCounts(&entry.Stable, stable)
	}
	if candidates.Bad >= max(brokenMinBad, brokenShare*candidates.Total, brokenFactor*t.Tolerance*badAtStableRate) {
		entry.Disasters++
	} else {
		entry.Disasters = 0
	}
}

func mean(values []float64) float64 {
	var sum float64
	for _, value := range values {
		sum += value / float64(len(values))
	}
	return sum
}
