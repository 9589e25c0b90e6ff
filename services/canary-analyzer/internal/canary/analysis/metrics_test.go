package analysis

import (
	"math"
	"testing"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestOutOfRange(t *testing.T) {
	between := &refit.ThresholdRange{Min: new(1.0), Max: new(2.0)}
	for _, test := range []struct {
		metric   flagger.Metric
		value    float64
		breached bool
	}{
		{flagger.Metric{Name: flagger.SuccessRate, Threshold: new(99.0)}, 99, false},
		{flagger.Metric{Name: flagger.SuccessRate, Threshold: new(99.0)}, 98.9, true},
		{flagger.Metric{Name: flagger.Duration, Threshold: new(500.0)}, 500, false},
		{flagger.Metric{Name: flagger.Duration, Threshold: new(500.0)}, math.Inf(1), true},
		{flagger.Metric{Name: "own"}, 0.1, true},
		{flagger.Metric{Name: "own", ThresholdRange: between, Threshold: new(0.0)}, 1.5, false},
		{flagger.Metric{Name: "own", ThresholdRange: between}, 0.5, true},
		{flagger.Metric{Name: "own", ThresholdRange: between}, 2.5, true},
	} {
		if got := outOfRange(test.metric, test.value); (got != "") != test.breached {
			t.Errorf("%s at %g: got %q", test.metric.Name, test.value, got)
		}
	}
}
