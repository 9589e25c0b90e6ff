package router

import (
	"regexp"
	"testing"
	"time"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

func TestPodNamePattern(t *testing.T) {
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
		if got := regexp.MustCompile("^" + PodNamePattern(test.kind, "web") + "$").MatchString(test.pod); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}

func TestBuiltinQueries(t *testing.T) {
	seconds := RequestMetrics{
		Counter:     "requests",
		StatusLabel: "code",
		Matchers:    []string{`a="1"`, `b="2"`},
		Histogram:   "took",
		Unit:        time.Second,
	}
	meanOfMilliseconds := RequestMetrics{
		Matchers:  []string{`a="1"`},
		Histogram: "took",
		MeanOnly:  true,
		Unit:      time.Millisecond,
	}
	for want, got := range map[string]string{
		`100 * (sum(rate(requests{a="1",code!~"5.*"}[1m]) or rate(requests{b="2",code!~"5.*"}[1m])) or vector(0))` +
			` / sum(rate(requests{a="1"}[1m]) or rate(requests{b="2"}[1m]))`: seconds.Query(flagger.SuccessRate, time.Minute),
		`1000 * histogram_quantile(0.99, sum by (le) ` +
			`(rate(took_bucket{a="1"}[1m]) or rate(took_bucket{b="2"}[1m])))`: seconds.Query(flagger.Duration, time.Minute),
		`1 * sum(rate(took_sum{a="1"}[30s])) / ` +
			`sum(rate(took_count{a="1"}[30s]))`: meanOfMilliseconds.Query(flagger.Duration, 30*time.Second),
	} {
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
