package limits

import (
	"math"
	"regexp"
	"testing"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestPodPattern(t *testing.T) {
	for _, test := range []struct {
		kind, pod string
		want      bool
	}{
		{"Deployment", "web-5d4f8b7c9-x2k4p", true},
		{"Deployment", "web-primary-5d4f8b7c9-x2k4p", false},
		{"Deployment", "web-api-5d4f8b7c9-x2k4p", false},
		{"DaemonSet", "web-x2k4p", true},
		{"DaemonSet", "web-primary-x2k4p", false},
	} {
		if got := regexp.MustCompile("^" + PodPattern(test.kind, "web") + "$").MatchString(test.pod); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}

func TestBreach(t *testing.T) {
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
		if got := breach(test.metric, test.value); (got != "") != test.breached {
			t.Errorf("%s at %g: got %q", test.metric.Name, test.value, got)
		}
	}
}
