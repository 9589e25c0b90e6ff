package simulation

import (
	"time"
)

// worse makes the candidates' level so many times the stable one, where when says so.
func worse(times float64, when func(moment) bool) func(moment) float64 {
	return func(at moment) float64 {
		if at.candidate && (when == nil || when(at)) {
			return times
		}
		return 1
	}
}

func inCheck(check int) func(moment) bool { return func(at moment) bool { return at.check == check } }

// scaled multiplies a level on both sides.
func scaled(by float64, level func(moment) float64) func(moment) float64 {
	return func(at moment) float64 { return by * level(at) }
}

// badNode makes the pod at one place so many times worse, whatever its revision. Its replacement lands on the same
// node.
func badNode(place int, times float64, level func(moment) float64) func(moment) float64 {
	return func(at moment) float64 {
		if at.place == place {
			return times * level(at)
		}
		return level(at)
	}
}

// warmUp starts a candidate so many times worse, and brings it to normal in a straight line.
func warmUp(times float64, length time.Duration) func(moment) float64 {
	return func(at moment) float64 {
		if !at.candidate {
			return 1
		}
		return 1 + (times-1)*max(0, 1-at.age.Seconds()/length.Seconds())
	}
}

func outageInWindows3To10(at moment) float64 {
	if at.since >= 2*window && at.since < 10*window {
		return 10
	}
	return 1
}

func risingErrors(at moment) float64 {
	return (0.002 + 0.0004*float64(max(0, at.since/window))) / usual
}

// fiveStepScenarios have a Gate whose steps take 30 windows in all.
func fiveStepScenarios() []Scenario {
	healthy := Targets{RolledBack: atMost(1), PromotedInTime: atLeast(95)}
	differing := Targets{RolledBack: atMost(3), PromotedInTime: atLeast(95)}
	caught := Targets{RolledBack: atLeast(99), Promoted: atMost(1)}
	young := func(at moment) bool { return at.age < 2*window }
	inOneWorkload := func(at moment) bool { return at.workload == 7 }
	all := []Scenario{
		{Name: "Healthy", Want: healthy},
		{Name: "Both sides at 5% in windows 3 to 10", Want: healthy, level: outageInWindows3To10},
		{Name: "Both sides rise from 0.2% by 0.04 points a window", Want: healthy, level: risingErrors},
		{Name: "Errors come ten at a time", Want: Targets{RolledBack: atMost(1), PromotedInTime: atLeast(70)}, clump: 10},
		{
			Name:         "Pods differ, 2 candidate against 8 stable",
			Want:         differing,
			WantReplaced: &Targets{RolledBack: atMost(3), Promoted: atLeast(65)},
			spread:       0.5,
			weighted:     true,
		},
		{Name: "Candidates are 5 times worse for two windows", Want: healthy, level: worse(5, young)},
		{Name: "No errors at all", Want: healthy, level: scaled(0, worse(1, nil))},
		{Name: "Six checks at once", Want: healthy, checks: 6},
		{Name: "Twenty workloads whose pods differ", Want: differing, workloads: 20, spread: 0.5},
		{
			Name:     "Low traffic: 10 requests a window",
			Want:     Targets{RolledBack: atMost(1), Explained: atLeast(90)},
			requests: 1.0 / 30,
		},
		{
			Name:     "Low traffic, and worse: 0.5% to 1.5%",
			Want:     Targets{Promoted: atMost(5)},
			requests: 1.0 / 30,
			level:    worse(3, nil),
		},
		{Name: "Worse: 0.5% to 1.5%", Want: caught, level: worse(3, nil)},
		{Name: "Worse: 0.05% to 0.5%", Want: caught, level: scaled(0.1, worse(10, nil))},
		{Name: "Slower: 1% to 4% above the bucket edge", Want: caught, latency: true, level: scaled(2, worse(4, nil))},
		{Name: "One of six checks goes from 0.5% to 2.5%", Want: caught, checks: 6, level: worse(5, inCheck(4))},
		{Name: "One workload of twenty goes from 0.5% to 5%", Want: caught, workloads: 20, level: worse(10, inOneWorkload)},
		{
			// That is two windows after the warm-up, and the wait for their scrapes.
			Name:  "Fails half its requests",
			Want:  Targets{RolledBack: atLeast(100), RolledBackWithin: 4*window + 10*time.Second},
			level: worse(100, nil),
		},
	}
	for i := range all {
		all[i].fiveSteps = true
	}
	return all
}

func healthyScenarios() []Scenario {
	rarelyRolledBack := func(percent float64) Targets { return Targets{RolledBack: atMost(percent)} }
	fewPods := Targets{RolledBack: atMost(3), Promoted: atLeast(85)}
	// So few new pods cannot be told from a regression as often. Promoting more of them would promote more regressions.
	fewNewPods := &Targets{RolledBack: atMost(3), Promoted: atLeast(65)}
	return []Scenario{
		{Name: "Healthy", Want: Targets{RolledBack: atMost(1), PromotedInTime: atLeast(97)}},
		{Name: "Healthy, 2 pods that differ", Want: fewPods, WantReplaced: fewNewPods, pods: 2, spread: 0.5},
		{Name: "Healthy, 3 pods that differ", Want: fewPods, WantReplaced: fewNewPods, pods: 3, spread: 0.5},
		{Name: "Healthy, 4 pods that differ", Want: fewPods, WantReplaced: fewNewPods, pods: 4, spread: 0.5},
		{Name: "Healthy, 10 pods that differ", Want: fewPods, spread: 0.5},
		{
			Name:  "Healthy, first candidate's node always 5 times worse",
			Want:  rarelyRolledBack(5),
			level: badNode(0, 5, worse(1, nil)),
		},
		{Name: "Healthy, warm-up from 5 times", Want: rarelyRolledBack(5), level: warmUp(5, 5*time.Minute)},
		{Name: "Healthy, warm-up from 10 times", Want: rarelyRolledBack(10), level: warmUp(10, 5*time.Minute)},
		{Name: "Healthy, warm-up from 5 times over 15 minutes", level: warmUp(5, 15*time.Minute)},
		{Name: "Healthy, pods differ afresh at each restart", Want: rarelyRolledBack(5), spread: 0.5, afresh: true},
		{Name: "Healthy, 60 s scrapes, 30% missed", Want: rarelyRolledBack(0), scrapeEvery: time.Minute, missed: 0.3},
		{Name: "Errors at 1.25 times", Want: rarelyRolledBack(1), level: worse(1.25, nil)},
		{Name: "Errors at the tolerance, 1.5 times", level: worse(1.5, nil)},
	}
}

func regressionScenarios() []Scenario {
	rarelyPromoted := func(percent float64) Targets { return Targets{Promoted: atMost(percent)} }
	hang := Targets{RolledBack: atLeast(99)}
	return []Scenario{
		{Name: "Errors double", Want: rarelyPromoted(5), level: worse(2, nil)},
		{Name: "Errors double, 2 pods", pods: 2, level: worse(2, nil)},
		{Name: "Errors double, pods differ", spread: 0.5, level: worse(2, nil)},
		{Name: "Errors double, and come ten at a time", clump: 10, level: worse(2, nil)},
		{Name: "Errors triple, and come ten at a time", Want: rarelyPromoted(5), clump: 10, level: worse(3, nil)},
		{Name: "Errors triple, pods differ", Want: rarelyPromoted(2), spread: 0.5, level: worse(3, nil)},
		{Name: "Errors triple, 2 pods that differ", pods: 2, spread: 0.5, level: worse(3, nil)},
		{Name: "Errors triple, 4 pods that differ", pods: 4, spread: 0.5, level: worse(3, nil)},
		{
			Name:  "Errors triple, one stable pod's node 10 times worse",
			Want:  rarelyPromoted(2),
			level: badNode(9, 10, worse(3, nil)),
		},
		{
			Name:  "One candidate of five hangs",
			Want:  hang,
			hangs: func(at moment) bool { return at.candidate && at.place == 3 },
		},
		{Name: "Every candidate hangs", Want: hang, hangs: func(at moment) bool { return at.candidate }},
		{
			Name:  "20% of requests fail, against none",
			Want:  Targets{RolledBack: atLeast(100), RolledBackWithin: 150 * time.Second},
			level: func(at moment) float64 { return worse(1+0.2/usual, nil)(at) - 1 },
		},
	}
}

func gaugeScenarios() []Scenario {
	caught := Targets{RolledBack: atLeast(95)}
	// Five new pods differ too much by chance to roll these back as often, and healthy releases as rarely. The rest mostly
	// end as inconclusive.
	mostlyCaught := &Targets{RolledBack: atLeast(70), Promoted: atMost(5)}
	all := []Scenario{
		{Name: "Healthy", Want: Targets{RolledBack: atMost(1)}},
		{Name: "Healthy, 3 pods", pods: 3},
		{Name: "CPU doubles", Want: caught, level: worse(2, inCheck(cpu))},
		{Name: "Memory grows by half", Want: caught, WantReplaced: mostlyCaught, level: worse(1.5, inCheck(memory))},
		{Name: "30% of the work is dropped", Want: caught, WantReplaced: mostlyCaught, level: worse(0.7, inCheck(work))},
	}
	for i := range all {
		all[i].gauges = true
		all[i].spread = 0.15
	}
	return all
}
