package stats

import (
	"testing"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestClearCountsLeanFromTheFirstWindow(t *testing.T) {
	// oneOfTwenty has one workload whose candidate fails so many requests, among others whose sides are alike.
	oneOfTwenty := func(bad float64) Window {
		w := window(Counts{bad, 1000}, Counts{15, 3000})
		for _, name := range "abcdefghijklmnopqrs" {
			w.Workloads = append(w.Workloads, Workload{Name: string(name), Candidate: Side{{5, 1000}}, Stable: Side{{15, 3000}}})
		}
		return w
	}
	// Each workload's sides are alike, but the candidates are mostly in the workload that fails more.
	uneven := Window{Workloads: []Workload{
		{Name: "flaky", Candidate: Side{{900, 9000}}, Stable: Side{{100, 1000}}},
		{Name: "sound", Candidate: Side{{1, 1000}}, Stable: Side{{90, 90000}}},
	}}
	for name, c := range map[string]struct {
		window   Window
		leaning  bool
		workload string
	}{
		"25 times as bad":                      {window: window(Counts{1500, 30000}, Counts{240, 120000}), leaning: true},
		"25 times as bad, with less traffic":   {window: window(Counts{10, 200}, Counts{1, 600}), leaning: true},
		"bad where stable pods never are":      {window: window(Counts{10, 1000}, Counts{0, 3000}), leaning: true},
		"one workload of twenty":               {window: oneOfTwenty(125), leaning: true, workload: "web"},
		"one workload that is a little worse":  {window: oneOfTwenty(20)},
		"alike":                                {window: window(Counts{60, 30000}, Counts{240, 120000})},
		"much better":                          {window: window(Counts{1, 1000}, Counts{300, 3000})},
		"a high ratio from very few requests":  {window: window(Counts{2, 100}, Counts{0, 300})},
		"over the tolerance, yet able to pass": {window: window(Counts{1200, 30000}, Counts{2400, 120000})},
		"an outage in both sides":              {window: window(Counts{500, 1000}, Counts{1500, 3000})},
		"no stable pods":                       {window: window(Counts{50, 1000}, Counts{})},
		"candidates spread unevenly":           {window: uneven},
	} {
		test, evidence := Test{Tolerance: 1.5, Negligible: 0.001}, &refit.ComparisonEvidence{}
		test.Observe(evidence, c.window)
		got := test.Result(evidence)
		if got.Outcome != refit.OutcomeInconclusive || got.LooksWorse != c.leaning ||
			(got.LooksWorse && got.Worst.Workload != c.workload) {
			t.Errorf("%s: got %+v, want inconclusive with Leaning %t in %q", name, got, c.leaning, c.workload)
		}
	}
}

func TestABurstThatIsOverDoesNotLean(t *testing.T) {
	test, evidence := Test{Tolerance: 1.5, Negligible: 0.001}, &refit.ComparisonEvidence{}
	test.Observe(evidence, window(Counts{100, 1000}, Counts{15, 3000}))
	for range 3 {
		test.Observe(evidence, window(Counts{3, 1000}, Counts{15, 3000}))
	}
	if got := test.Result(evidence); got.LooksWorse {
		t.Errorf("got %+v", got)
	}
}
