package stats

import (
	"cmp"
	"math"
	"slices"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	// worseRisk bounds the chance of failing a candidate that is within its tolerance, over all of a
	// Gate's comparisons. passRisk bounds that of passing one that has twice its tolerance.
	worseRisk = 0.02
	passRisk  = 0.05
	// negligibleStake is the part of passRisk that goes to showing that bad requests are too few to matter.
	negligibleStake = 0.05
	// negligibleTarget is the share, as a part of the negligible one, that this bet wins fastest on.
	negligibleTarget = 0.2
	noWorseGoal      = 1 / passRisk / (1 - negligibleStake)
	// passHolds is the part of that goal below which a pass is withdrawn.
	passHolds          = 0.05
	boldStake, boldBet = 0.1, 0.95
	cautiousErrors     = 1.3
	// maxWealth keeps a pass within reach of later evidence against it.
	maxWealth = 1000

	// workloadsStake is the part of each stake that goes on single workloads, of which maxSuspects are followed.
	workloadsStake = 0.3
	maxSuspects    = 8

	// A candidate is plainly broken in a window if this share of its requests, and so many of them, are
	// bad, at this many times its tolerance. It takes two windows, since the start of a shared outage may
	// show in one arm's scrape before the other's.
	disasterShare   = 0.25
	disasterBad     = 10
	disasterFactor  = 4
	disasterWindows = 2
)

// worseBets are the parts of its wealth that each of two bets risks: one suits sparse errors, and one dense.
func worseBets() []float64 { return []float64{0.5, 0.9} }

// Test is one comparison's settings.
type Test struct {
	Tolerance, Negligible float64
	// Peers is how many comparisons share the risk of a wrong failure, this one included.
	Peers int
}

// Margin is how many times the stable share a pass rules out. One workload alone must exceed it to fail
// the run, since among many, some will differ by chance of placement.
func (t Test) Margin() float64 { return 2 * t.Tolerance }

// Observe adds a window to the evidence.
func (t Test) Observe(evidence *refit.ComparisonEvidence, window Window) {
	scores := &evidence.Scores
	var compared []Stratum
	var all Counts
	for _, stratum := range window.Strata {
		candidate, stable := stratum.Candidate.Sum(), stratum.Stable.Sum()
		all = all.plus(candidate)
		if candidate.Total == 0 {
			continue
		}
		add(&evidence.Candidate, candidate)
		if stable.Total > 0 {
			add(&evidence.Stable, stable)
			scores.Ratio.Candidate += candidate.Bad * stable.Total / (candidate.Total + stable.Total)
			scores.Ratio.Stable += stable.Bad * candidate.Total / (candidate.Total + stable.Total)
			compared = append(compared, stratum)
		}
	}
	t.betOnNegligible(scores, all)
	if len(compared) > 0 {
		t.betOnWorse(scores, compared)
		t.betOnNoWorse(scores, compared)
	}
}

func add(requests *refit.Requests, counts Counts) {
	requests.Bad += int64(math.Round(counts.Bad))
	requests.Total += int64(math.Round(counts.Total))
}

// betOnNegligible counts requests one by one, and so takes them to be independent. It is kept as a logarithm.
func (t Test) betOnNegligible(scores *refit.Scores, all Counts) {
	if t.Negligible > 0 {
		gain := all.Bad*math.Log(negligibleTarget) + (all.Total-all.Bad)*t.gainPerCleanRequest()
		scores.Negligible = min(scores.Negligible+gain, math.Log(maxWealth))
	}
}

func (t Test) gainPerCleanRequest() float64 {
	return math.Log1p(-negligibleTarget*t.Negligible) - math.Log1p(-t.Negligible)
}

// betOnNoWorse has a cautious bet and a bold one. The cautious one is sized as for a window that has
// one or two independent errors, which is what the arms' shares of the traffic then allow.
func (t Test) betOnNoWorse(scores *refit.Scores, strata []Stratum) {
	if len(scores.NoWorse) != 2 {
		scores.NoWorse = []float64{1 - boldStake, boldStake}
	}
	var candidate, stable float64
	for _, stratum := range strata {
		candidate, stable = candidate+stratum.Candidate.Sum().Total, stable+stratum.Stable.Sum().Total
	}
	cautious := 1 - math.Pow((t.Margin()*candidate+stable)/(t.Margin()*(candidate+stable)), cautiousErrors)
	result := surprise(strata, stableSide, 1/t.Margin())
	for i, bet := range []float64{cautious, boldBet} {
		scores.NoWorse[i] = min(scores.NoWorse[i]*(1+bet*(result-1)), maxWealth)
	}
	// The guarantee is about ever reaching the goal, so a pass may stand through some bad luck.
	wealth := scores.NoWorse[0] + scores.NoWorse[1]
	scores.Cleared = wealth >= noWorseGoal || (scores.Cleared && wealth >= noWorseGoal*passHolds)
}

// betOnWorse puts in a new stake with each window, so that a healthy start cannot bankrupt it before a
// regression shows. The stakes add up to 1.
func (t Test) betOnWorse(scores *refit.Scores, strata []Stratum) {
	var stake float64
	if slices.ContainsFunc(strata, func(s Stratum) bool { return s.Candidate.Sum().Bad+s.Stable.Sum().Bad > 0 }) {
		scores.Bets++
		stake = 1 / (float64(scores.Bets) * float64(scores.Bets+1))
	}
	if len(strata) > 1 {
		for i := range strata {
			t.suspect(scores, strata[i].Workload, strata[i:i+1], t.Margin(), stake*workloadsStake/float64(len(strata)))
		}
		stake *= 1 - workloadsStake
	}
	t.suspect(scores, "", strata, t.Tolerance, stake)
	// Giving up a bet's wealth is always fair.
	slices.SortStableFunc(scores.Worse, func(a, b refit.Suspicion) int {
		return cmp.Or(
			cmp.Compare(min(len(a.Workload), 1), min(len(b.Workload), 1)),
			cmp.Compare(b.Disasters, a.Disasters),
			cmp.Compare(mean(b.Wealth), mean(a.Wealth)),
		)
	})
	scores.Worse = scores.Worse[:min(len(scores.Worse), 1+maxSuspects)]
}

func (t Test) suspect(scores *refit.Scores, workload string, strata []Stratum, factor, stake float64) {
	i := slices.IndexFunc(scores.Worse, func(s refit.Suspicion) bool { return s.Workload == workload })
	if i < 0 {
		i, scores.Worse = len(scores.Worse), append(scores.Worse, refit.Suspicion{Workload: workload})
	}
	suspicion := &scores.Worse[i]
	if len(suspicion.Wealth) != len(worseBets()) {
		suspicion.Wealth = make([]float64, len(worseBets()))
	}
	result := surprise(strata, candidateSide, factor)
	for j, bet := range worseBets() {
		suspicion.Wealth[j] = min((suspicion.Wealth[j]+stake)*(1+bet*(result-1)), math.MaxFloat32)
	}

	var candidate Counts
	var usual float64
	for _, stratum := range strata {
		own, stable := stratum.Candidate.Sum(), stratum.Stable.Sum()
		candidate, usual = candidate.plus(own), usual+own.Total*stable.share()
		add(&suspicion.Candidate, own)
		add(&suspicion.Stable, stable)
	}
	suspicion.Disasters++
	if candidate.Bad < max(disasterBad, disasterShare*candidate.Total, disasterFactor*t.Tolerance*usual) {
		suspicion.Disasters = 0
	}
}

func mean(values []float64) (sum float64) {
	for _, value := range values {
		sum += value / float64(len(values))
	}
	return sum
}
