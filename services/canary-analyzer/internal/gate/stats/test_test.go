package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

func window(candidate, stable Counts) Window {
	return Window{Workloads: []Workload{{Name: "web", Candidate: Side{candidate}, Stable: Side{stable}}}}
}

// The tests are valid only if a bet cannot expect to win when its hypothesis is just true.
func TestAScoreIsFairAtItsFactor(t *testing.T) {
	const factor, draws = 1.5, 100_000
	for _, clump := range []float64{1, 10} {
		random, sum := rand.New(rand.NewPCG(1, 2)), 0.0
		side := func(rate float64, totals ...float64) (pods Side) {
			for _, total := range totals {
				pod := Counts{Total: total}
				for spent := random.ExpFloat64(); spent < rate*total/clump; spent += random.ExpFloat64() {
					pod.Bad += clump
				}
				pods = append(pods, pod)
			}
			return pods
		}
		for range draws {
			sum += excess([]Workload{
				{Candidate: side(0.01*factor, 100, 300), Stable: side(0.01, 200, 200, 500)},
				{Candidate: side(0.002*factor, 400), Stable: side(0.002, 100)},
			}, candidateSide, factor)
		}
		if mean := sum / draws; math.Abs(mean-1) > 0.02 {
			t.Errorf("in clumps of %g the mean is %g", clump, mean)
		}
	}
}

func TestOutcomes(t *testing.T) {
	repeat := func(times int, w Window) (windows []Window) {
		for range times {
			windows = append(windows, w)
		}
		return windows
	}
	alike, worse, broken := window(
		Counts{5, 1000},
		Counts{15, 3000},
	), window(
		Counts{50, 1000},
		Counts{15, 3000},
	), window(
		Counts{500, 1000},
		Counts{15, 3000},
	)
	for name, c := range map[string]struct {
		windows []Window
		want    refit.Outcome
	}{
		"not failing is not passing": {repeat(2, alike), refit.OutcomeInconclusive},
		"alike for long enough":      {repeat(15, alike), refit.OutcomePass},
		"the start of an outage, seen by one side first": {
			append(repeat(1, broken), repeat(15, window(Counts{500, 1000}, Counts{1500, 3000}))...), refit.OutcomePass,
		},
		"plainly broken twice": {repeat(2, broken), refit.OutcomeFail},
		"worse after a long healthy start": {
			append(repeat(200, alike), repeat(25, worse)...), refit.OutcomeFail,
		},
		"a pass is withdrawn before it turns to failure": {
			append(repeat(15, alike), repeat(8, worse)...), refit.OutcomeInconclusive,
		},
		"few clean requests": {
			repeat(2, window(Counts{0, 1000}, Counts{})), refit.OutcomeInconclusive,
		},
		"many clean requests, with nothing to compare": {repeat(8, window(Counts{0, 1000}, Counts{})), refit.OutcomePass},
	} {
		test, evidence := Test{Tolerance: 1.5, Negligible: 0.001}, &refit.ComparisonEvidence{}
		for _, w := range c.windows {
			test.Observe(evidence, w)
		}
		if got := test.Result(evidence).Outcome; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestTheTrafficSaidToBeNeededIsEnough(t *testing.T) {
	test, evidence := Test{Tolerance: 1.5, Negligible: 0.001}, &refit.ComparisonEvidence{}
	test.Observe(evidence, window(Counts{0, 100}, Counts{0, 900}))
	needed := test.Result(evidence).RequestsNeeded
	test.Observe(evidence, window(Counts{0, needed - 10}, Counts{0, 1}))
	before := test.Result(evidence).Outcome
	test.Observe(evidence, window(Counts{0, 20}, Counts{0, 1}))
	if after := test.Result(evidence).Outcome; before != refit.OutcomeInconclusive || after != refit.OutcomePass {
		t.Errorf("around %g more requests it goes from %s to %s", needed, before, after)
	}
}
