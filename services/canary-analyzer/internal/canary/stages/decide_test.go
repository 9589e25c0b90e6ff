package stages

import (
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestStrategies(t *testing.T) {
	for name, test := range map[string]struct {
		analysis flagger.Analysis
		weights  string
		checks   int
	}{
		"a step that would overshoot": {flagger.Analysis{StepWeight: 20, MaxWeight: 50}, "[20 40 50 0]", 3},
		"no maximum":                  {flagger.Analysis{StepWeight: 50}, "[50 100 0]", 2},
		"listed weights":              {flagger.Analysis{StepWeights: []int32{1, 10, 80}}, "[1 10 80 0]", 3},
		"a return in steps": {
			flagger.Analysis{StepWeights: []int32{50}, StepWeightPromotion: 20}, "[50 30 10 0]", 1,
		},
		"a mirror before the weights": {flagger.Analysis{StepWeights: []int32{10}, Mirror: true}, "[0m 10 0]", 2},
		"blue-green":                  {flagger.Analysis{Iterations: 3}, "[100 0]", 3},
		"blue-green with a mirror":    {flagger.Analysis{Iterations: 2, Mirror: true}, "[0m 100 0]", 2},
		"A/B":                         {flagger.Analysis{Iterations: 4, Match: []flagger.Match{{}}}, "[100 0]", 4},
		"A/B never returns in weights": {
			flagger.Analysis{Iterations: 1, Match: []flagger.Match{{}}, StepWeightPromotion: 20}, "[100 0]", 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newCluster(t, test.analysis, nil)
			w.TargetRevision = "v2"
			w.until(flagger.Succeeded)
			if w.weights() != test.weights || w.checks() != test.checks || w.PrimaryRevision != "v2" || w.Target.Wanted != 0 {
				t.Errorf(
					"got weights %s, %d checks, a primary on %s and %d canary pods",
					w.weights(),
					w.checks(),
					w.PrimaryRevision,
					w.Target.Wanted,
				)
			}
		})
	}
}

func TestOnlyAnalysedStepsTakeAnInterval(t *testing.T) {
	w := newCluster(t, flagger.Analysis{StepWeights: []int32{10, 20, 30}}, nil)
	w.Settings.Interval, w.TargetRevision = 10*time.Minute, "v2"
	if took := w.until(flagger.Succeeded); took < 30*time.Minute || took > 31*time.Minute {
		t.Errorf("three steps of ten minutes took %s", took)
	}
}

func TestAtRestNothingChanges(t *testing.T) {
	for _, phase := range []flagger.Phase{flagger.Succeeded, flagger.Failed} {
		w := newCluster(t, flagger.Analysis{StepWeight: 50}, nil)
		w.TargetRevision, w.broken = "v2", func(primary bool, _ string) bool { return !primary && phase == flagger.Failed }
		w.until(phase)
		before := *w.Canary.Status.DeepCopy()
		w.Now = w.Now.Add(24 * time.Hour)
		w.tick()
		if !equality.Semantic.DeepEqual(before, w.Canary.Status) || !w.last.WakeAt.IsZero() || w.last.Plan.Call != nil ||
			len(w.last.Events) > 0 {
			t.Errorf("in %s it went on: %+v", phase, w.last)
		}
	}
}

// Each of these is tried at every second of a run, and the cluster fails the test if traffic and pods get out of order.
func TestInterruptionsAtEveryMoment(t *testing.T) {
	for name, test := range map[string]struct {
		interrupt func(*cluster)
		// stable lists what the primary may end on.
		stable []string
	}{
		"abort":  {func(w *cluster) { w.annotate(refit.AbortAnnotation) }, []string{"v1"}},
		"retry":  {func(w *cluster) { w.annotate(refit.RetryAnnotation) }, []string{"v2"}},
		"skip":   {func(w *cluster) { w.annotate(refit.PromoteAnnotation) }, []string{"v2"}},
		"edit":   {func(w *cluster) { w.TargetRevision = "v3" }, []string{"v3"}},
		"revert": {func(w *cluster) { w.TargetRevision = "v1" }, []string{"v1"}},
		"broken edit": {func(w *cluster) {
			w.TargetRevision, w.broken = "v3", func(_ bool, revision string) bool { return revision == "v3" }
		}, []string{"v1", "v2"}},
	} {
		for w := range everyMoment(t) {
			if w.Canary.Status.Phase == flagger.Succeeded {
				continue
			}
			stage := w.run().Stage
			test.interrupt(w)
			for range 700 {
				w.tick()
			}
			if w.run().Stage != flagger.StageEnded || !slices.Contains(test.stable, w.PrimaryRevision) ||
				w.Canary.Status.LastPromotedSpec != w.PrimaryRevision ||
				w.route != (flagger.Route{}) {
				t.Fatalf("%s in stage %s left the primary on %s: %+v", name, stage, w.PrimaryRevision, w.run())
			}
		}
	}
}

// everyMoment yields a run of v2 as it stands after each of its seconds, up to and including its end. It does so for a
// run with weights, and for one with a mirror.
func everyMoment(t *testing.T) iter.Seq[*cluster] {
	byWeight := flagger.Analysis{StepWeights: []int32{20, 60}, StepWeightPromotion: 40}
	mirrored := flagger.Analysis{Iterations: 2, Mirror: true}
	return func(yield func(*cluster) bool) {
		for _, analysis := range []flagger.Analysis{byWeight, mirrored} {
			for moment, ended := 1, false; !ended; moment++ {
				w := newCluster(t, analysis, nil)
				w.TargetRevision = "v2"
				for range moment {
					w.tick()
				}
				ended = w.run().Stage == flagger.StageEnded
				if !yield(w) {
					return
				}
			}
		}
	}
}

func TestChecksThatDoNotPass(t *testing.T) {
	for name, test := range map[string]struct {
		answer      Answer
		annotations map[string]string
		phase       flagger.Phase
		reason      string
		failed      int32
		atLeast     time.Duration
	}{
		"a breach":        {Answer{Failure: "No."}, nil, flagger.Failed, "ThresholdReached", 3, 30 * time.Second},
		"a rollback hook": {Answer{RollBack: "No."}, nil, flagger.Failed, "RollbackHook", 0, 0},
		"no data":         {Answer{NoData: "None."}, nil, flagger.Failed, refit.ReasonInconclusive, 0, 10 * time.Minute},
		"no data, and proceed": {
			Answer{NoData: "None."}, map[string]string{
				refit.OnInconclusiveAnnotation: "Proceed",
			}, flagger.Succeeded, "Passed", 0, 10 * time.Minute,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newCluster(t, flagger.Analysis{StepWeights: []int32{30}, Threshold: 3}, test.annotations)
			w.TargetRevision, w.answer = "v2", func(call Call) Answer { return map[bool]Answer{true: test.answer}[call.Metrics] }
			took := w.until(test.phase)
			alerts := slices.DeleteFunc(w.events, func(event Event) bool { return event.Severity != refit.SeverityError })
			if w.run().Reason != test.reason || w.Canary.Status.FailedChecks != test.failed || took < test.atLeast ||
				(len(alerts) == 1) != (test.phase == flagger.Failed) {
				t.Errorf(
					"after %s: %s, %d failed checks, and the alerts %v",
					took,
					w.run().Reason,
					w.Canary.Status.FailedChecks,
					alerts,
				)
			}
		})
	}
}

func TestPodsAreNotCountedFromAStatusThatIsOutOfDate(t *testing.T) {
	w := newCluster(t, flagger.Analysis{StepWeights: []int32{50}}, nil)
	w.TargetRevision = "v2"
	w.until(flagger.Promoting)
	for w.run().Stage != flagger.StageStopping {
		w.tick()
	}
	for observed, want := range map[bool]string{true: "still has 3", false: "injector is down"} {
		w.Target.Stopped, w.Target.Observed, w.Target.Total = true, observed, 3
		if got := Decide(w.Snapshot).Waiting.Message; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAFixIsNotSwallowedByAnUnreadyPrimary(t *testing.T) {
	w := newCluster(t, flagger.Analysis{StepWeights: []int32{30}}, nil)
	w.TargetRevision, w.broken = "v2", func(_ bool, revision string) bool { return revision == "v2" }
	w.until(flagger.Failed)
	w.TargetRevision, w.Primary.Available, w.broken = "v3", 0, func(_ bool, revision string) bool {
		return revision != "v3"
	}
	w.until(flagger.Succeeded)
	if w.PrimaryRevision != "v3" {
		t.Errorf("the primary is on %s", w.PrimaryRevision)
	}
}

func TestSuspensionStopsTheDeadline(t *testing.T) {
	w := newCluster(t, flagger.Analysis{StepWeights: []int32{30}}, nil)
	w.TargetRevision, w.broken = "v2", func(primary bool, _ string) bool { return !primary }
	w.until(flagger.Progressing)
	w.Canary.Spec.Suspend = true
	w.tick()
	w.Now, w.Canary.Spec.Suspend = w.Now.Add(time.Hour), false
	if took := w.until(flagger.Failed); took < w.Settings.ProgressDeadline {
		t.Errorf("it failed %s after it was resumed", took)
	}
}

func TestACanaryThatLosesItsPodsLosesItsTraffic(t *testing.T) {
	for _, analysis := range []flagger.Analysis{{StepWeights: []int32{20, 90}, StepWeightPromotion: 40}, {Iterations: 2}} {
		for moment := 1; ; moment++ {
			w := newCluster(t, analysis, nil)
			// With an autoscaler, each step waits for more pods.
			w.TargetRevision, w.ScalerMin = "v2", 1
			for range moment {
				w.tick()
			}
			if w.Canary.Status.Phase == flagger.Succeeded {
				break
			}
			w.Target.Available, w.broken = 0, func(primary bool, _ string) bool { return !primary }
			w.tick()
			if w.route.Weight > 0 {
				t.Errorf("in stage %s it kept a weight of %d", w.run().Stage, w.route.Weight)
			}
		}
	}
}

func TestTheCanaryCoversWhileARecreatedPrimaryIsPutBack(t *testing.T) {
	w := newCluster(t, flagger.Analysis{StepWeights: []int32{30}}, nil)
	w.TargetRevision, w.Recreates = "v2", true
	for w.PrimaryRevision != "v2" {
		w.tick()
	}
	w.annotate(refit.AbortAnnotation)
	for w.tick(); w.Primary.Updated < w.Primary.Wanted; w.tick() {
		if w.route.Weight != 100 {
			t.Fatalf("the canary has a weight of %d beside a primary with %+v", w.route.Weight, w.Primary)
		}
	}
	w.until(flagger.Failed)
	if w.PrimaryRevision != "v1" || w.route.Weight != 0 {
		t.Errorf("it ended with the primary on %s and a weight of %d", w.PrimaryRevision, w.route.Weight)
	}
}

func TestAnAbortStartsNothingWhileSuspended(t *testing.T) {
	w := newCluster(t, flagger.Analysis{StepWeights: []int32{30}}, nil)
	w.TargetRevision = "v2"
	w.until(flagger.Progressing)
	w.TargetRevision, w.Canary.Spec.Suspend = "v3", true
	w.annotate(refit.AbortAnnotation)
	w.until(flagger.Failed)
	if w.run().Attempt != 1 || w.Target.Wanted != 0 {
		t.Errorf("it is at attempt %d, with %d canary pods", w.run().Attempt, w.Target.Wanted)
	}
}

func TestDeletionKeepsAPrimaryThatWasNotAdopted(t *testing.T) {
	canary := &flagger.Canary{
		ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{}},
		Spec:       flagger.CanarySpec{RevertOnDeletion: new(true)},
	}
	plan := Decide(Snapshot{Canary: canary, Target: Pods{Exists: true}, Primary: Pods{Exists: true}}).Plan
	if plan.Action != FinalizeAndOrphan {
		t.Errorf("got %+v", plan)
	}
}

func TestCapacityIsThatOfWhenTheWaitEnds(t *testing.T) {
	w := newCluster(
		t,
		flagger.Analysis{StepWeights: []int32{50}, Webhooks: []flagger.Webhook{{Type: flagger.ConfirmRollout}}},
		nil,
	)
	w.TargetRevision, w.ScalerMin, w.answer = "v2", 1, func(Call) Answer { return Answer{Refusal: "Not yet."} }
	w.until(flagger.Waiting)
	w.Primary.Wanted, w.answer = 20, func(Call) Answer { return Answer{} }
	for w.route.Weight == 0 {
		w.tick()
	}
	if w.last.Plan.PrimaryMinReplicas != 20 || w.Target.Available != 10 {
		t.Errorf(
			"half the load of 20 pods went to %d, and the primary may shrink to %d",
			w.Target.Available,
			w.last.Plan.PrimaryMinReplicas,
		)
	}
}

func TestAHaltedRunStandsStillButIsChecked(t *testing.T) {
	for moment := 0; ; moment++ {
		w := newCluster(t, flagger.Analysis{StepWeights: []int32{20, 60}}, nil)
		w.TargetRevision = "v2"
		for range moment {
			w.tick()
		}
		if moment > 0 && w.run().Outcome != "" {
			break
		}
		route, checks := w.route, w.checks()
		w.Pause = "Frozen."
		for range 700 {
			w.tick()
		}
		if w.route != route || w.run().Outcome != "" || (w.checks() > checks) != (route.Weight > 0) ||
			w.last.Waiting.Message != w.Pause {
			t.Fatalf("halted after %d seconds, it came to %+v, waiting for %v", moment, w.run(), w.last.Waiting)
		}
		w.Pause = ""
		w.until(flagger.Succeeded)
		if w.weights() != "[20 60 0]" {
			t.Fatalf("halted after %d seconds, it took the weights %s", moment, w.weights())
		}
	}
}

// A superseded run leaves its pods to the next, and a suspended Canary starts none.
func TestAnAbortWhileSuspendedLeavesNoPodsToARunThatDoesNotStart(t *testing.T) {
	w := newCluster(t, flagger.Analysis{StepWeights: []int32{30}}, nil)
	for w.TargetRevision = "v2"; w.route.Weight == 0; {
		w.tick()
	}
	w.TargetRevision = "v3"
	w.tick()
	w.Canary.Spec.Suspend = true
	w.annotate(refit.AbortAnnotation)
	for range 60 {
		w.tick()
	}
	if w.run().Stage != flagger.StageEnded || w.Target.Wanted != 0 {
		t.Errorf("it is in stage %s, with %d canary pods", w.run().Stage, w.Target.Wanted)
	}
}
