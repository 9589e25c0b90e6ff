package stages

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/canarytarget"
)

func TestWhichRevisionADeletedCanaryHandsTheTrafficTo(t *testing.T) {
	for name, test := range map[string]struct {
		before    func(*cluster)
		handsBack bool
	}{
		"the promoted one":                  {func(w *cluster) { w.TargetRevision = "v1" }, true},
		"one that came with the deletion":   {func(*cluster) {}, true},
		"one whose run had only just begun": {func(w *cluster) { w.tick() }, true},
		"not one that is being judged":      {(*cluster).takeFirstStep, false},
		"not one that was rejected":         {(*cluster).failChecks, false},
		"not one that was rejected before a later run": {func(w *cluster) {
			w.failChecks()
			w.TargetRevision = "v3"
			w.failChecks()
			w.TargetRevision = "v2"
		}, false},
		"not one that was aborted":       {(*cluster).abort, false},
		"not one that a suspension held": {func(w *cluster) { w.Canary.Spec.Suspend = true }, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newCluster(t, flagger.Analysis{StepWeights: []int32{50}}, nil)
			w.TargetRevision = "v2"
			test.before(w)
			w.delete()
			w.checkDeletion(test.handsBack)
		})
	}
}

func TestATemplateThatFollowsTheDeletionAtOnceCameWithItUnlessThatWaits(t *testing.T) {
	for _, rejected := range []bool{false, true} {
		w := newCluster(t, flagger.Analysis{StepWeights: []int32{50}}, nil)
		if rejected {
			w.TargetRevision = "v2"
			w.failChecks()
		}
		w.delete()
		w.tick()
		w.TargetRevision = "v3"
		w.checkDeletion(!rejected)
	}
}

func TestARejectedTemplateThatFollowsTheDeletionAtOnceGetsNoTraffic(t *testing.T) {
	w := newCluster(t, flagger.Analysis{StepWeights: []int32{50}}, nil)
	w.TargetRevision = "v2"
	w.failChecks()
	w.TargetRevision = "v1"
	w.delete()
	// The target's pods start at once.
	for range 20 {
		w.tick()
		w.Now = w.Canary.DeletionTimestamp.Time
	}
	if w.last.Plan.Apex != ToPrimary {
		t.Fatalf("the traffic has left the primary already: %+v", w.last.Plan)
	}
	w.TargetRevision = "v2"
	w.checkDeletion(false)
}

func TestToolsWaitForARevertUntilTheTargetHasItsPodsBack(t *testing.T) {
	w := newCluster(t, flagger.Analysis{StepWeights: []int32{50}}, nil)
	w.TargetRevision = "v2"
	w.failChecks()
	w.delete()
	w.checkDeletion(false)
	w.TargetRevision = "v1"
	for w.tick(); w.run().Stage == flagger.StageRestoring; w.tick() {
		if w.TargetRelease.State != canarytarget.Pending {
			t.Fatalf("with %d pods, tools are told %+v", w.Target.Available, w.TargetRelease)
		}
	}
	if w.TargetRelease.State != canarytarget.Served {
		t.Errorf("in the stage %s, tools are told %+v", w.run().Stage, w.TargetRelease)
	}
}

func TestWhatEndsTheWaitOfADeletedCanary(t *testing.T) {
	promote := func(w *cluster) { w.annotate(refit.PromoteAnnotation) }
	suspend := func(w *cluster) { w.Canary.Spec.Suspend = true }
	for name, test := range map[string]struct {
		before, after func(*cluster)
		ends          bool
	}{
		"a revert":                       {(*cluster).failChecks, func(w *cluster) { w.TargetRevision = "v1" }, true},
		"deleting the target":            {(*cluster).failChecks, func(w *cluster) { w.Target = Pods{} }, true},
		"orphaning the primary":          {(*cluster).failChecks, func(w *cluster) { w.PrimaryOrphaned = true }, true},
		"a promotion after a rejection":  {(*cluster).failChecks, promote, true},
		"a promotion of a run cut short": {(*cluster).takeFirstStep, promote, true},
		"a promotion while suspended":    {suspend, promote, true},
		"not a promotion after an abort": {(*cluster).abort, promote, false},
		"not a later revision":           {(*cluster).failChecks, func(w *cluster) { w.TargetRevision = "v3" }, false},
		"not the end of a suspension":    {suspend, func(w *cluster) { w.Canary.Spec.Suspend = false }, false},
		"a retry and a promotion after an abort": {
			(*cluster).abort,
			func(w *cluster) {
				w.annotate(refit.RetryAnnotation)
				w.checkDeletion(false)
				promote(w)
			},
			true,
		},
		"a promotion of a later revision": {
			(*cluster).failChecks,
			func(w *cluster) {
				w.TargetRevision = "v3"
				w.checkDeletion(false)
				promote(w)
			},
			true,
		},
		"not a promotion of an earlier revision": {
			(*cluster).failChecks,
			func(w *cluster) {
				promote(w)
				w.TargetRevision = "v3"
			},
			false,
		},
		"not a revert that is taken back": {
			(*cluster).failChecks,
			func(w *cluster) {
				w.TargetRevision = "v1"
				w.tick()
				w.TargetRevision = "v2"
			},
			false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newCluster(t, flagger.Analysis{StepWeights: []int32{50}}, nil)
			w.TargetRevision = "v2"
			test.before(w)
			w.delete()
			w.checkDeletion(false)
			test.after(w)
			w.checkDeletion(test.ends)
		})
	}
}

func TestHowADeletedCanaryGoesIfItCannotBeRun(t *testing.T) {
	for name, test := range map[string]struct {
		edit func(*Snapshot)
		want Action
	}{
		"its primary serves": {func(*Snapshot) {}, DoNothing},
		"it hands none back": {func(s *Snapshot) { s.Canary.Spec.RevertOnDeletion = new(false) }, Finalize},
		"its target is gone": {func(s *Snapshot) { s.Target.Exists = false }, Finalize},
		"it was never run":   {func(s *Snapshot) { s.Canary.Status.Run = nil }, FinalizeAndOrphan},
		"it owns no primary": {func(s *Snapshot) { s.Primary.Exists = false }, FinalizeAndOrphan},
		"the user orphans it": {
			func(s *Snapshot) { s.Canary.Finalizers = []string{metav1.FinalizerOrphanDependents} },
			FinalizeAndOrphan,
		},
	} {
		w := newCluster(t, flagger.Analysis{StepWeights: []int32{50}}, nil)
		w.delete()
		test.edit(&w.Snapshot)
		if got := ActionIfUnrunnable(w.Snapshot); got != test.want {
			t.Errorf("%s: got the action %d, want %d", name, got, test.want)
		}
	}
}

func (w *cluster) takeFirstStep() {
	for w.route.Weight == 0 {
		w.tick()
	}
}

func (w *cluster) failChecks() {
	w.answer = func(Call) Answer { return Answer{Failure: "It failed."} }
	w.until(flagger.Failed)
}

func (w *cluster) abort() {
	w.tick()
	w.annotate(refit.AbortAnnotation)
	w.tick()
}

func (w *cluster) delete() { w.Canary.DeletionTimestamp = new(metav1.NewTime(w.Now)) }

// checkDeletion lets time pass. The Canary has to go, or else to say that it waits while only its primary serves.
func (w *cluster) checkDeletion(ends bool) {
	w.t.Helper()
	for i := 0; i < 100 && !w.last.Plan.Action.Finalizes(); i++ {
		w.tick()
	}
	plan := w.last.Plan
	waits := plan.Action == Apply && plan.Apex == ToPrimary && w.route.Weight == 0 && w.Target.Wanted == 0 &&
		plan.Release.State == canarytarget.Rejected && w.last.Stalled && w.last.Waiting.Reason == "TargetNotPromoted"
	if (ends && plan.Action != Finalize) || (!ends && !waits) {
		w.t.Fatalf("the plan is %+v, and it waits for %+v", plan, w.last.Waiting)
	}
}
