package stages

import (
	"testing"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

func TestNoPodStartsWhileAMetricCannotBeMeasured(t *testing.T) {
	w := newCluster(t, flagger.Analysis{StepWeight: 50, Metrics: []flagger.Metric{{Name: "own"}}}, nil)
	w.TargetRevision = "v2"
	w.answer = func(Call) Answer { return Answer{Unmeasurable: "It is refused."} }
	for range 60 {
		w.tick()
	}
	if w.Target.Wanted != 0 || !w.last.Stalled || w.last.Waiting.Reason != "MetricInvalid" || len(w.calls) > 7 {
		t.Fatalf("after %d calls, got %+v", len(w.calls), w.last)
	}
	w.answer = func(Call) Answer { return Answer{} }
	w.until(flagger.Succeeded)
}

func TestAStepWaitsForAMetricsIntervalWithNoDeadline(t *testing.T) {
	w := newCluster(t, flagger.Analysis{StepWeight: 50}, nil)
	w.TargetRevision = "v2"
	w.answer = func(call Call) Answer {
		if call.Metrics {
			return Answer{TooEarly: "It is too early."}
		}
		return Answer{}
	}
	for range 2 * defaultProgressDeadlineSeconds {
		w.tick()
	}
	if w.weights() != "[50]" || w.run().Outcome != "" {
		t.Fatalf("got the weights %s, and %+v", w.weights(), w.run())
	}
	w.answer = func(Call) Answer { return Answer{} }
	w.until(flagger.Succeeded)
}
