package stages

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestWhichRevisionADeletedCanaryHandsTheTrafficTo(t *testing.T) {
	for name, test := range map[string]struct {
		before func(*cluster)
		want   Action
	}{
		"the promoted one":                  {func(w *cluster) { w.TargetRevision = "v1" }, Finalize},
		"one that came with the deletion":   {func(*cluster) {}, Finalize},
		"one whose run had only just begun": {func(w *cluster) { w.tick() }, Finalize},
		"not one that is being judged":      {(*cluster).takeFirstStep, FinalizeAndOrphan},
		"not one that was rejected": {
			func(w *cluster) {
				w.tick()
				w.annotate(refit.AbortAnnotation)
				w.tick()
			},
			FinalizeAndOrphan,
		},
	} {
		w := newCluster(t, flagger.Analysis{StepWeights: []int32{50}}, nil)
		w.TargetRevision = "v2"
		test.before(w)
		w.Canary.DeletionTimestamp = new(metav1.NewTime(w.Now))
		for i := 0; i < 100 && !w.last.Plan.Action.Finalizes(); i++ {
			w.tick()
		}
		if got := w.last.Plan.Action; got != test.want {
			t.Errorf("%s: got the action %d, want %d", name, got, test.want)
		}
	}
}

func (w *cluster) takeFirstStep() {
	for w.route.Weight == 0 {
		w.tick()
	}
}
