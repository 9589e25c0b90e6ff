package simulation

import (
	"math/rand/v2"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	steps, windowsPerStep = 5, 6
	// Windows is how many a release has in which to be promoted.
	Windows = steps * windowsPerStep
	// The fixed rule rolls back at the fifth window in which over 1% of the candidate's requests are bad.
	fixedLimit, fixedStrikes = 0.01, 5
)

// Outcome is how one release ended.
type Outcome struct {
	// Verdict is the last, and Window the one in which it was reached.
	Verdict refit.Verdict
	Window  int
	// Warmup is how many windows the Gate leaves out.
	Warmup int
	// FixedRollsBack is what a fixed threshold makes of such a release.
	FixedRollsBack bool
}

// gate sets only its steps and what its checks count. All else is the default.
func (s Scenario) gate() *refit.GateSpec {
	gate := &refit.GateSpec{}
	hold := &metav1.Duration{Duration: windowsPerStep * judge.SettingsOf(gate).Interval}
	for step := 1; step <= steps; step++ {
		pods := intstr.FromString(strconv.Itoa(10*step) + "%")
		if s.weighted {
			pods = intstr.FromInt32(2)
		}
		gate.Steps = append(gate.Steps, refit.GateStep{Pods: pods, Hold: hold})
	}
	for check := range max(1, s.checks) {
		compare := &refit.Comparison{Bad: "errors_total", Total: "requests_total"}
		if s.latency || check%2 == 1 {
			compare = &refit.Comparison{Histogram: "duration_seconds", Above: "250ms"}
		}
		gate.Checks = append(gate.Checks, refit.Check{Name: strconv.Itoa(check), Compare: compare})
	}
	return gate
}

// Play runs one release until it ends, or its last step's deadline has passed.
func (s Scenario) Play(seed, run uint64) Outcome {
	gate, start := s.gate(), time.Unix(1_800_000_000, 0)
	settings := judge.SettingsOf(gate)
	f := newFleet(s, rand.New(rand.NewPCG(seed, run)), start) //nolint:gosec // It has to be repeatable.
	var status refit.GateRunStatus
	hear := func(window int, now time.Time) {
		progress := f.report
		progress.SentAt, progress.Run.Verdict = now, status.Verdict
		var measurements []judge.Measurement
		for _, request := range judge.Due(status, progress) {
			check, _ := strconv.Atoi(request.Check.Name)
			measurements = append(measurements, f.measure(check, request))
		}
		status = judge.Next(status, judge.LoadedGate{Spec: gate}, progress, measurements...)
		if int(status.Verdict.Pods) > f.candidates {
			f.update(int(status.Verdict.Pods), window, now.Truncate(settings.Interval))
			progress = f.report
			progress.SentAt, progress.Run.Verdict = now.Truncate(settings.Interval), status.Verdict
			status = judge.Next(status, judge.LoadedGate{}, progress)
		}
	}
	hear(0, start)
	outcome := Outcome{Warmup: int(settings.Warmup / settings.Interval), FixedRollsBack: s.fixedRollsBack(seed, run)}
	for !status.Phase.Ended() && status.Verdict.Reason != refit.ReasonInconclusive {
		end := start.Add(time.Duration(outcome.Window+1) * settings.Interval)
		f.serve(outcome.Window, status.Step, end)
		outcome.Window++
		// Pods change between windows, and the judge hears of each once its scrapes are in.
		hear(outcome.Window, end.Add(settings.Interval/2))
	}
	outcome.Verdict = *status.Verdict
	return outcome
}

func (s Scenario) fixedRollsBack(seed, run uint64) bool {
	f, strikes := newFleet(s, rand.New(rand.NewPCG(seed, run)), time.Time{}), 0 //nolint:gosec // As above.
	for window := range Windows {
		step := 1 + window/windowsPerStep
		quota := step * len(f.pods) / podsPerWorkload
		if s.weighted {
			quota = 2
		}
		if quota > f.candidates {
			f.update(quota, window, time.Time{})
		}
		if f.serve(window, int32(step), time.Time{}) > fixedLimit {
			strikes++
		}
	}
	return strikes >= fixedStrikes
}
