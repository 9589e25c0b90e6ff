package simulation

import (
	"cmp"
	"math"
	"math/rand/v2"
)

// Kind is what the judge ought to make of a scenario.
type Kind int

// The kinds.
const (
	Healthy Kind = iota
	Worse
	// Broken has to be rolled back at once.
	Broken
	// Quiet has too little traffic to judge.
	Quiet
	QuietAndWorse
)

// Scenario is one kind of release. Unless it says otherwise, one workload of ten pods gets 3,000 requests
// a window and fails 0.5% of them, and the candidate reaches one to five pods for six windows each.
type Scenario struct {
	Name string
	Kind Kind
	// MaxRolledBack and MinPromoted are a healthy scenario's targets.
	MaxRolledBack, MinPromoted float64

	requests  float64
	workloads int
	// rate gives the share of a pod's requests that are bad for one check.
	rate func(at moment) float64
	// clump is how many errors come at a time.
	clump float64
	// spread is the deviation of the logarithm of each pod's lasting factor.
	spread float64
	// weighted keeps two candidates against eight stable pods, and moves traffic instead of pods.
	weighted bool
	// checks is how many comparisons the Gate has. Those at odd places are on a histogram.
	checks int
	// latency makes the first of them one on a histogram too.
	latency bool
}

// moment is one pod in one window, for one check.
type moment struct {
	window, workload, check int
	candidate               bool
	// age counts the windows since the pod was updated.
	age int
}

const usual = 0.005

func both(rate func(window int) float64) func(moment) float64 {
	return func(at moment) float64 { return rate(at.window) }
}

func differ(stable, candidate float64, when func(moment) bool) func(moment) float64 {
	return func(at moment) float64 {
		if at.candidate && (when == nil || when(at)) {
			return candidate
		}
		return stable
	}
}

// Scenarios lists them all.
func Scenarios() []Scenario {
	healthy := func(name string, s Scenario) Scenario {
		s.Name, s.MaxRolledBack, s.MinPromoted = name, max(s.MaxRolledBack, 0.01), cmp.Or(s.MinPromoted, 0.95)
		return s
	}
	outage := func(window int) float64 {
		if window >= 2 && window < 10 {
			return 0.05
		}
		return usual
	}
	return []Scenario{
		healthy("Healthy", Scenario{}),
		healthy("Both sides at 5% in windows 3 to 10", Scenario{rate: both(outage)}),
		healthy(
			"Both sides rise from 0.2% by 0.04 points a window",
			Scenario{rate: both(func(window int) float64 { return 0.002 + 0.0004*float64(window) })},
		),
		healthy("Errors come ten at a time", Scenario{clump: 10, MinPromoted: 0.7}),
		healthy("Pods differ lastingly, 2 against 8", Scenario{spread: 0.5, weighted: true, MaxRolledBack: 0.03}),
		healthy(
			"Candidates are 5 times worse for two windows",
			Scenario{rate: differ(usual, 5*usual, func(at moment) bool { return at.age < 2 })},
		),
		healthy("No errors at all", Scenario{rate: differ(0, 0, nil)}),
		healthy("Six checks at once", Scenario{checks: 6}),
		healthy("Twenty workloads whose pods differ lastingly", Scenario{workloads: 20, spread: 0.5, MaxRolledBack: 0.03}),
		{Name: "Low traffic: 10 requests a window", Kind: Quiet, requests: 10},
		{Name: "Low traffic, and worse: 0.5% to 1.5%", Kind: QuietAndWorse, requests: 10, rate: differ(usual, 0.015, nil)},
		{Name: "Worse: 0.5% to 1.5%", Kind: Worse, rate: differ(usual, 0.015, nil)},
		{Name: "Worse: 0.05% to 0.5%", Kind: Worse, rate: differ(0.0005, usual, nil)},
		{Name: "Slower: 1% to 4% above the edge", Kind: Worse, latency: true, rate: differ(0.01, 0.04, nil)},
		{
			Name:   "One of six checks goes from 0.5% to 2.5%",
			Kind:   Worse,
			checks: 6,
			rate:   differ(usual, 0.025, func(at moment) bool { return at.check == 4 }),
		},
		{
			Name:      "One workload of twenty goes from 0.5% to 5%",
			Kind:      Worse,
			workloads: 20,
			rate:      differ(usual, 0.05, func(at moment) bool { return at.workload == 7 }),
		},
		{Name: "Fails half its requests", Kind: Broken, rate: differ(usual, 0.5, nil)},
	}
}

// poisson draws a count with this mean.
func poisson(random *rand.Rand, mean float64) (count float64) {
	for spent := random.ExpFloat64(); spent < mean; spent += random.ExpFloat64() {
		count++
	}
	return count
}

func (s Scenario) factor(random *rand.Rand) float64 { return math.Exp(s.spread * random.NormFloat64()) }
