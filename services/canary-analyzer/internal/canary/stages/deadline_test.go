package stages

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/conditions"
)

// promoting returns a cluster whose primary has just been given v2, under a deadline of a minute.
func promoting(t *testing.T) *cluster {
	t.Helper()
	w := newCluster(t, flagger.Analysis{StepWeights: []int32{50}}, nil)
	w.Settings.ProgressDeadline, w.TargetRevision = time.Minute, "v2"
	w.until(flagger.Promoting)
	return w
}

// after makes one decision so much later, with the primary's pods as given.
func (w *cluster) after(wait time.Duration, total, updated, available int32) flagger.Phase {
	w.Now, w.Answer = w.Now.Add(wait), nil
	w.Primary.Total, w.Primary.Updated, w.Primary.Available = total, updated, available
	decision := Decide(w.Snapshot)
	w.Canary.Status = decision.Status
	return decision.Status.Phase
}

func TestASlowRollingUpdateIsNotLateWhileItMakesProgress(t *testing.T) {
	w := promoting(t)
	w.after(0, 5, 1, 4)
	for updated := int32(2); updated <= 4; updated++ {
		w.after(25*time.Second, 5, updated, 4)
	}
	if w.after(
		25*time.Second,
		4,
		4,
		4,
	); w.run().Stage != flagger.StageReturning ||
		w.run().Outcome != flagger.OutcomePromoted {
		t.Errorf("after 100 seconds of progress the run is %+v", w.run())
	}
}

func TestAPodThatComesAndGoesIsNoProgress(t *testing.T) {
	w := promoting(t)
	w.after(0, 5, 1, 5)
	for _, available := range []int32{4, 5, 4} {
		if phase := w.after(19*time.Second, 5, 1, available); phase != flagger.Promoting {
			t.Fatalf("before the deadline the phase is %s", phase)
		}
	}
	if w.after(19*time.Second, 5, 1, 5); w.run().Reason != "PromotionFailed" {
		t.Errorf("after the deadline the run is %+v", w.run())
	}
}

func TestADeploymentsOwnDeadlineCountsIfItIsShorter(t *testing.T) {
	w := newCluster(t, flagger.Analysis{StepWeights: []int32{50}}, nil)
	w.broken = func(primary bool, _ string) bool { return !primary }
	w.Target.Deadline, w.TargetRevision = 30*time.Second, "v2"
	if took := w.until(flagger.Failed); took > time.Minute || w.run().Reason != "CanaryNotReady" {
		t.Errorf("after %s the run is %+v", took, w.run())
	}
}

func TestARollbackThatTheRouterNeverAcceptsStalls(t *testing.T) {
	w := promoting(t)
	w.annotate(refit.AbortAnnotation)
	for _, want := range []bool{false, false, true} {
		w.Now = w.Now.Add(40 * time.Second)
		w.Primary.Available = 4
		decision := Decide(w.Snapshot)
		w.Canary.Status = decision.Status
		if decision.Waiting.Reason != "AwaitingRoute" || (decision.Stalled && !want) {
			t.Fatalf("got %+v", decision)
		}
	}
	w.Now = w.Now.Add(time.Minute)
	if decision := Decide(w.Snapshot); !decision.Stalled {
		t.Errorf("got %+v", decision)
	}
}

func TestPreRolloutHooksAreCalledOnceWhileAnIncreaseIsRefused(t *testing.T) {
	w := newCluster(t, flagger.Analysis{StepWeights: []int32{50}}, nil)
	w.answer = func(Call) Answer { return Answer{Refusal: "Not yet."} }
	w.TargetRevision = "v2"
	for range 60 {
		w.tick()
	}
	preRollout := slices.DeleteFunc(
		slices.Clone(w.calls),
		func(call Call) bool { return call.Hooks != flagger.PreRollout },
	)
	if len(w.calls) < 3 || len(preRollout) != 1 {
		t.Errorf("got the calls %+v", w.calls)
	}
}

func TestPromotedIsNeverAnsweredByTheRunBefore(t *testing.T) {
	for name, edit := range map[string]func(*cluster){
		"the cache lacks an admitted edit": func(w *cluster) {
			w.TargetVersion = "7"
			w.Canary.Status.Incoming = &refit.IncomingChange{After: "7", At: metav1.NewTime(w.Now)}
		},
		"the edit needs a missing Secret": func(w *cluster) {
			w.TargetRevision, w.TargetProblem = "", Problem{Reason: "ConfigNotFound"}
		},
	} {
		w := newCluster(t, flagger.Analysis{Iterations: 1}, nil)
		edit(w)
		w.tick()
		if promoted := conditions.FindOnCanary(
			w.Canary.Status.Conditions,
			refit.ConditionPromoted,
		); promoted.Status == "True" {
			t.Errorf("%s: got %+v", name, promoted)
		}
	}
}
