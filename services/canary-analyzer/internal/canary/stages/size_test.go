package stages

import (
	"testing"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

func TestReplicasResizeThePrimaryOnlyIfItsAutoscalerGoesInTheSameApply(t *testing.T) {
	for seconds, want := range map[int]int32{2: 10, 20: 4} {
		w := newCluster(t, flagger.Analysis{Iterations: 1}, nil)
		w.PrimaryScaling, w.Target.AskedReplicas = ByCopiedAutoscaler, 10
		for range seconds {
			w.tick()
		}
		w.PrimaryScaling = ByReplicas
		w.tick()
		if w.Primary.Wanted != want {
			t.Errorf("with the autoscaler gone after %d seconds, the primary has %d pods", seconds, w.Primary.Wanted)
		}
	}
}
