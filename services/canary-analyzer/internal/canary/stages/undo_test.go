package stages

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/steering"
)

// undo shows a request to one pass, as the controller does until status has its answer.
func (w *cluster) undo(request steering.UndoRequest) {
	w.t.Helper()
	w.Undo = &request
	w.tick()
	if w.Canary.Status.Undo == nil || w.Canary.Status.Undo.Request != request.Text {
		w.t.Fatalf("%s got no answer", request.Text)
	}
	w.Undo = nil
}

func TestUndoAtEveryMoment(t *testing.T) {
	for _, suspend := range []bool{false, true} {
		for w := range everyMoment(t) {
			stage := w.run().Stage
			w.Canary.Spec.Suspend = suspend
			w.undo(steering.NewUndo("v2", "v1", "1"))
			w.annotate(refit.PromoteAnnotation)
			for range 100 {
				w.tick()
			}
			run := w.run()
			undone := run.Stage == flagger.StageEnded && run.Reason == flagger.ReasonUndone
			atRest := w.route == (flagger.Route{}) && w.Target.Wanted == 0
			if !undone || !atRest || w.PrimaryRevision != "v1" {
				t.Fatalf(
					"an undo in stage %s, with suspend %v, left the primary on %s: %+v",
					stage,
					suspend,
					w.PrimaryRevision,
					run,
				)
			}
			w.Canary.Spec.Suspend = false
			w.annotate(refit.RetryAnnotation)
			w.until(flagger.Succeeded)
			if previous := w.Canary.Status.PreviousPromotedSpec; w.PrimaryRevision != "v2" || previous != "v1" {
				t.Fatalf("a retry of an undo in stage %s ended on %s, after %q", stage, w.PrimaryRevision, previous)
			}
		}
	}
}

func TestARefusedUndoLeavesASuspendedCanaryAsItIs(t *testing.T) {
	w := newCluster(t, flagger.Analysis{StepWeights: []int32{20, 60}}, nil)
	for w.TargetRevision = "v2"; w.route.Weight == 0; {
		w.tick()
	}
	w.Canary.Spec.Suspend = true
	for range 60 {
		w.tick()
	}
	before := w.run().DeepCopy()
	w.undo(steering.UndoRequest{Text: "v2/v0/1", Refusal: "revision v0 is not kept"})
	if !equality.Semantic.DeepEqual(before, w.run()) || w.last.Plan.Action != OnlyReport {
		t.Errorf("it went on to %d%%: %+v", w.route.Weight, w.run())
	}
}

func TestAPrimaryWithNoPastCannotBeUndone(t *testing.T) {
	w := newCluster(t, flagger.Analysis{StepWeight: 50}, nil)
	w.PrimaryInherited = true
	w.undo(steering.NewUndo("v1", "v0", "1"))
	if w.Canary.Status.Undo.Refusal == "" || w.Canary.Status.LastPromotedSpec != "v1" {
		t.Errorf("got %+v", w.Canary.Status)
	}
}
