package nginx

import (
	"maps"
	"testing"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
	"refit.dev/shared/router"
)

func TestAnnotationsFor(t *testing.T) {
	header := func(name string, text flagger.StringMatch) flagger.Match {
		return flagger.Match{Headers: map[string]flagger.StringMatch{name: text}}
	}
	testers := header("x-group", flagger.StringMatch{Exact: "testers"})
	byPrefix := header("x-user", flagger.StringMatch{Prefix: "qa-"})
	cookie := header("Cookie", flagger.StringMatch{Exact: "beta"})
	for name, test := range map[string]struct {
		match  []flagger.Match
		weight int32
		// want is nil for a refusal.
		want map[string]string
	}{
		"a weight": {weight: 30, want: map[string]string{byWeight: "30"}},
		"a header or a cookie, and nobody else": {
			match: []flagger.Match{testers, cookie}, weight: 100,
			want: map[string]string{byWeight: "0", byHeader: "x-group", byHeaderValue: "testers", byCookie: "beta"},
		},
		"a prefix": {
			match: []flagger.Match{byPrefix}, weight: 100,
			want: map[string]string{byWeight: "0", byHeader: "x-user", byHeaderPattern: "^qa-.*"},
		},
		"a rollback takes the audience away": {match: []flagger.Match{testers}, want: map[string]string{byWeight: "0"}},
		"two headers":                        {match: []flagger.Match{testers, byPrefix}, weight: 100},
		"a port":                             {match: []flagger.Match{{Port: 80}}, weight: 100},
	} {
		t.Run(name, func(t *testing.T) {
			canary := &flagger.Canary{Spec: flagger.CanarySpec{Analysis: flagger.Analysis{Iterations: 3, Match: test.match}}}
			got, err := annotationsFor(canary, router.Split{Route: flagger.Route{Weight: test.weight}})
			if conditions.IsStalled(err) != (test.want == nil) || !maps.Equal(got, test.want) {
				t.Errorf("got %v, %v", got, err)
			}
		})
	}
}
