package stages

import (
	"testing"
	"time"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/podhealth"
)

// exitAfter runs v2, whose container exits once it has run for life, at most so many times. It restarts at once, so
// the pod never looks unready. exitAfter returns when the run has an outcome, and says how long its analysis took.
func (w *cluster) exitAfter(life time.Duration, times int32) time.Duration {
	w.TargetRevision = "v2"
	for w.run().Stage != flagger.StageAnalysing {
		w.tick()
	}
	began := w.Now
	for w.run().Outcome == "" && w.Now.Sub(began) < time.Hour {
		if count := min(times, int32(w.Now.Sub(began)/life)); count > 0 {
			w.CanaryExits = []podhealth.Exit{{Count: count, RanFor: life, RestartedAt: began.Add(time.Duration(count) * life)}}
		}
		w.tick()
	}
	return w.Now.Sub(began)
}

func TestACanaryThatExitsAfterEachStartIsRejected(t *testing.T) {
	// The steps are over before the second exit, and the threshold would forgive both.
	w := newCluster(t, flagger.Analysis{StepWeights: []int32{20, 50}, Threshold: 5}, nil)
	w.exitAfter(15*time.Second, 100)
	if run := w.run(); run.Outcome != flagger.OutcomeRejected || run.Reason != "PodsCrashing" {
		t.Errorf("got %+v", run)
	}
}

func TestOneExitOnlyDelaysARun(t *testing.T) {
	w := newCluster(t, flagger.Analysis{StepWeights: []int32{20, 50}}, nil)
	took := w.exitAfter(15*time.Second, 1)
	if w.run().Outcome != flagger.OutcomePromoted || took < 45*time.Second || took > time.Minute {
		t.Errorf("after %s, got %+v", took, w.run())
	}
}
