package stats

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

func requestsTest() Test {
	return Test{CountsRequests: true, Tolerance: 1.5, Negligible: 0.001, MinTraffic: 0.05, CanAddPods: true}
}

// pods returns a settled pod for each count of bad requests, of a thousand. They are numbered from first.
func pods(first int, bad ...float64) (all []Pod) {
	for i, sum := range bad {
		name := fmt.Sprint("web-", first+i)
		amount := refit.Amount{Sum: sum, Count: 1000}
		all = append(all, Pod{Name: name, ID: name, Amount: amount, Seconds: 30, Settled: true, SecondHalf: i%2 == 1})
	}
	return all
}

func window(candidate, stable []Pod) Window {
	return Window{CandidateLoad: 1, Workloads: []Workload{{Name: "web", Candidate: candidate, Stable: stable}}}
}

// against has the first pods as candidates, against three stable pods that each fail five requests.
func against(bad ...float64) Window { return window(pods(0, bad...), pods(7, 5, 5, 5)) }

func repeat(times int, w Window) []Window { return slices.Repeat([]Window{w}, times) }

func edited(w Window, edit func(candidate *Pod)) Window {
	candidates := slices.Clone(w.Workloads[0].Candidate)
	for i := range candidates {
		edit(&candidates[i])
	}
	return window(candidates, w.Workloads[0].Stable)
}

func brief(result Result) string {
	switch {
	case result.WorseOnPods > 0:
		return "needs more pods"
	case result.LooksWorse:
		return "looks worse"
	default:
		return string(result.Outcome)
	}
}

func resultOf(test Test, past, run []Window) Result {
	evidence := &refit.ComparisonEvidence{}
	for _, w := range past {
		test.ObservePast(evidence, w)
	}
	for _, w := range run {
		test.Observe(evidence, w)
	}
	return test.Result(evidence)
}

func TestBadRequests(t *testing.T) {
	// pastOf gives the first pods these counts before the run. The stable ones of against have theirs.
	pastOf := func(bad ...float64) []Window {
		return repeat(60, window(nil, slices.Concat(pods(0, bad...), pods(7, 5, 5, 5))))
	}
	young := func(pod *Pod) { pod.Settled = false }
	outage := window(pods(0, 500), pods(7, 500, 500, 500))
	for name, c := range map[string]struct {
		past, run []Window
		want      string
	}{
		"not failing is not passing":  {pastOf(5), repeat(2, against(5)), "Inconclusive"},
		"alike for long enough":       {pastOf(5), repeat(15, against(5)), "Pass"},
		"just within the tolerance":   {pastOf(5), repeat(100, against(7)), "Pass"},
		"just over it":                {pastOf(5), repeat(20, against(8)), "Inconclusive"},
		"double":                      {pastOf(5, 5), repeat(40, against(10, 10)), "Fail"},
		"clearly worse in one window": {pastOf(5), repeat(1, against(25)), "looks worse"},
		"a burst that is over": {
			pastOf(5), append(repeat(1, against(50)), repeat(12, against(3))...), "Pass",
		},
		"plainly broken twice":           {nil, repeat(2, edited(against(200), young)), "Fail"},
		"a pod that is still warming up": {pastOf(5), repeat(8, edited(against(25), young)), "looks worse"},
		"a pod that was always worse":    {pastOf(25), repeat(15, against(25)), "Pass"},
		"a pod that became worse":        {pastOf(5), repeat(8, against(25)), "Fail"},
		"one new pod is worse":           {pastOf(), repeat(8, against(25)), "needs more pods"},
		"one new pod of two is worse":    {pastOf(), repeat(8, against(25, 5)), "needs more pods"},
		"both new pods are worse":        {pastOf(), repeat(8, against(25, 25)), "Fail"},
		"worse after a long healthy start": {
			pastOf(5), append(repeat(200, against(5)), repeat(25, against(50))...), "Fail",
		},
		"a pass is withdrawn at once":        {pastOf(5), append(repeat(200, against(5)), against(50)), "looks worse"},
		"an outage that one side sees first": {pastOf(5), append(repeat(1, against(500)), repeat(15, outage)...), "Pass"},
		"a pass stands once no pod is stable": {
			pastOf(5), append(repeat(15, against(5)), repeat(4, window(pods(0, 9), nil))...), "Pass",
		},
		"but not if the candidate then breaks": {
			pastOf(5), append(repeat(15, against(5)), window(pods(0, 900), nil)), "looks worse",
		},
		"few clean requests":                 {nil, repeat(2, window(pods(0, 0), nil)), "Inconclusive"},
		"many clean requests, and no stable": {nil, repeat(8, window(pods(0, 0), nil)), "Pass"},
		"a stable pod that was always worse hides nothing": {
			repeat(60, window(nil, pods(7, 5, 5, 5, 5, 5, 5, 5, 100))),
			repeat(20, window(pods(0, 15, 15), pods(7, 5, 5, 5, 5, 5, 5, 5, 100))),
			"Fail",
		},
	} {
		if got := resultOf(requestsTest(), c.past, c.run); brief(got) != c.want {
			t.Errorf("%s: got %s, want %s", name, brief(got), c.want)
		}
	}
}

func TestWorkloadsAreComparedEachWithItself(t *testing.T) {
	// Each workload's sides are alike, but most candidates are in the workload that fails more.
	uneven := Window{Workloads: []Workload{
		{Name: "flaky", Candidate: pods(0, 100, 100, 100), Stable: pods(7, 100)},
		{Name: "sound", Candidate: pods(0, 1), Stable: pods(7, 1, 1, 1)},
	}}
	if got := resultOf(requestsTest(), nil, repeat(10, uneven)); got.Outcome != refit.OutcomePass {
		t.Errorf("with candidates spread unevenly: got %s", brief(got))
	}
	fleet := against(100)
	for _, name := range "abcdefghijklmnopqrs" {
		fleet.Workloads = append(fleet.Workloads, Workload{Name: string(name), Candidate: pods(0, 5), Stable: pods(7, 5, 5)})
	}
	if got := resultOf(requestsTest(), nil, repeat(2, fleet)); got.Outcome != refit.OutcomeFail || got.Workload != "web" {
		t.Errorf("with one broken workload of twenty: got %s in %q", brief(got), got.Workload)
	}
}

func TestIdlePods(t *testing.T) {
	idle := func(pod *Pod) { pod.Amount = refit.Amount{Count: 6} }
	hung := edited(against(0), idle)
	standby := window(nil, append(pods(7, 5), hung.Workloads[0].Candidate...))
	noTraffic := hung
	noTraffic.CandidateLoad = 0
	for name, c := range map[string]struct {
		past, run []Window
		want      string
	}{
		"it serves only its probes":       {nil, repeat(4, hung), "Fail"},
		"not for long enough yet":         {nil, repeat(3, hung), "looks worse"},
		"it recovers":                     {nil, append(repeat(3, hung), against(5)), "Inconclusive"},
		"one pod always stands by":        {repeat(20, standby), repeat(8, hung), "Inconclusive"},
		"a Canary's route sends it none":  {nil, repeat(8, noTraffic), "Inconclusive"},
		"it hangs after a pass was shown": {nil, append(repeat(30, against(5)), repeat(4, hung)...), "Fail"},
	} {
		if got := resultOf(requestsTest(), c.past, c.run); brief(got) != c.want {
			t.Errorf("%s: got %s, want %s", name, brief(got), c.want)
		}
	}
	off := requestsTest()
	off.MinTraffic = 0
	if got := resultOf(off, nil, repeat(8, hung)); got.Cause == Idle {
		t.Error("minTraffic 0 does not turn it off")
	}
}

func TestGauges(t *testing.T) {
	for name, c := range map[string]struct {
		test              Test
		candidate, stable float64
		want              refit.Outcome
	}{
		"higher":                    {Test{}, 200, 100, refit.OutcomeFail},
		"within the tolerance":      {Test{}, 115, 100, refit.OutcomePass},
		"lower is better":           {Test{}, 50, 100, refit.OutcomePass},
		"lower is worse":            {Test{Worse: refit.Lower}, 50, 100, refit.OutcomeFail},
		"higher, where lower is":    {Test{Worse: refit.Lower}, 200, 100, refit.OutcomePass},
		"either":                    {Test{Worse: refit.Either}, 50, 100, refit.OutcomeFail},
		"no work at all":            {Test{Worse: refit.Lower}, 0, 100, refit.OutcomeFail},
		"zero on both sides":        {Test{}, 0, 0, refit.OutcomePass},
		"far higher but negligible": {Test{Negligible: 1}, 200, 1, refit.OutcomePass},
	} {
		c.test.Tolerance = 1.2
		run := repeat(6, window(pods(0, c.candidate, c.candidate), pods(7, c.stable, c.stable, c.stable)))
		if got := resultOf(c.test, nil, run); got.Outcome != c.want {
			t.Errorf("%s: got %s, want %s", name, brief(got), c.want)
		}
	}
}

func TestAValueOverItsToleranceLooksWorseFromItsFirstWindow(t *testing.T) {
	for name, run := range map[string][]Window{
		"one window":            {against(7)},
		"windows that disagree": {against(50), against(6), against(90)},
	} {
		if got := resultOf(Test{Tolerance: 1.2}, nil, run); !got.LooksWorse {
			t.Errorf("%s: got %s", name, brief(got))
		}
	}
}

// JSON has no NaN or infinity, so one in the sums would keep every later verdict from being stored.
func TestTheSumsCanAlwaysBeStored(t *testing.T) {
	extremes := []float64{0, 1e-30, 1, 1e30}
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // It has to be repeatable.
	for run := range 2000 {
		test := Test{CountsRequests: run%2 == 0, Tolerance: 1.5, Worse: refit.Higher, MinTraffic: 0.05}
		evidence := &refit.ComparisonEvidence{}
		for range 8 {
			all := pods(0, 0, 0, 0, 0, 0)
			for i := range all {
				all[i].Amount = refit.Amount{Sum: extremes[random.IntN(4)], Count: extremes[random.IntN(4)]}
				if test.CountsRequests {
					all[i].Sum = min(all[i].Sum, all[i].Count)
				}
			}
			test.Observe(evidence, window(all[:run%3], all[run%3:]))
			test.Result(evidence)
		}
		if _, err := json.Marshal(evidence); err != nil {
			t.Fatalf("run %d: %v: %+v", run, err, evidence.Scores)
		}
	}
}

func TestTheTrafficSaidToBeNeededIsEnough(t *testing.T) {
	clean := func(requests float64) Window {
		return edited(window(pods(0, 0), pods(7, 0)), func(pod *Pod) { pod.Count = requests })
	}
	test, evidence := Test{CountsRequests: true, Tolerance: 1.5, Negligible: 0.001}, &refit.ComparisonEvidence{}
	test.Observe(evidence, clean(100))
	needed := test.Result(evidence).RequestsNeeded
	test.Observe(evidence, clean(needed-10))
	before := test.Result(evidence).Outcome
	test.Observe(evidence, clean(20))
	if after := test.Result(evidence).Outcome; before != refit.OutcomeInconclusive || after != refit.OutcomePass {
		t.Errorf("around %g more requests it goes from %s to %s", needed, before, after)
	}
}
