package simulation

import (
	"math/rand/v2"
	"slices"
	"time"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

// scrapeDelay is how long after the end of a window the analyzer measures it.
const scrapeDelay = 10 * time.Second

// Outcome is how one release ended.
type Outcome struct {
	// Verdict is the last. After is how long after the first candidate became ready it was reached.
	Verdict refit.Verdict
	After   time.Duration
	// Candidates is how many pods had the candidate by then.
	Candidates int
	// FixedRollsBack is what a fixed threshold makes of such a release.
	FixedRollsBack bool
}

func seeded(seed, run uint64) *rand.Rand {
	return rand.New(rand.NewPCG(seed, run)) //nolint:gosec // It has to be repeatable.
}

// Play runs one release until it ends, or a step's deadline has passed.
func (s Scenario) Play(mode Mode, seed, run uint64) Outcome {
	f := newFleet(s, mode, seeded(seed, run))
	var status refit.GateRunStatus
	progressAt := func(now time.Time) bus.Progress {
		progress := f.report
		progress.SentAt = now
		progress.Run.Verdict = status.Verdict
		if s.weighted {
			progress.Rollout.Kind = bus.KindCanary
			progress.CanaryWeight = 10 * status.Step
		}
		return progress
	}
	followVerdict := func(ready time.Time) {
		if int(status.Verdict.Pods) > f.candidates {
			f.update(int(status.Verdict.Pods), ready)
			status = judge.Next(status, judge.LoadedGate{}, progressAt(ready))
		}
		if s.weighted {
			f.weigh(status.Step)
		}
	}

	first := f.report
	first.SentAt = f.start
	status = judge.Next(status, judge.LoadedGate{Spec: f.spec, Past: f.measureAll(judge.DuePast(f.spec, first))}, first)
	followVerdict(f.start)
	now := f.start.Add(scrapeDelay)
	for !status.Phase.Ended() && status.Verdict.Reason != refit.ReasonInconclusive {
		now = now.Add(window)
		progress := progressAt(now)
		status = judge.Next(status, judge.LoadedGate{}, progress, f.measureAll(judge.Due(status, progress))...)
		if s.fiveSteps {
			followVerdict(now.Truncate(window))
		} else {
			followVerdict(now.Truncate(window).Add(window))
		}
	}
	return Outcome{
		Verdict:        *status.Verdict,
		After:          now.Sub(f.start),
		Candidates:     f.candidates,
		FixedRollsBack: s.fiveSteps && mode == InPlace && s.fixedRollsBack(seed, run),
	}
}

// fixedRollsBack takes five steps of six windows, with no warm-up. It rolls back at the fifth window in which over 1%
// of the candidates' requests are bad.
func (s Scenario) fixedRollsBack(seed, run uint64) bool {
	const limit, maxBreaches = 0.01, 5
	f, breaches := newFleet(s, InPlace, seeded(seed, run)), 0
	for i := range 30 {
		step, now := 1+i/6, f.start.Add(time.Duration(i)*window)
		if quota := step * len(f.all) / 10; !s.weighted && quota > f.candidates {
			f.update(quota, now)
		} else if s.weighted {
			f.update(2, now)
			f.weigh(int32(step))
		}
		var total float64
		bad := make([]float64, len(f.spec.Checks))
		for _, p := range f.all[:f.candidates] {
			p.total = 0
			clear(p.values)
			f.work(p, now.Add(window))
			total += p.total
			for check := range bad {
				bad[check] += p.values[check]
			}
		}
		if slices.Max(bad) > limit*total {
			breaches++
		}
	}
	return breaches >= maxBreaches
}
