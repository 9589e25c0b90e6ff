package rules

import (
	"strings"
	"testing"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
	"refit.dev/shared/router"
	"refit.dev/shared/router/document"
)

func TestWithWeightKeepsTheSharesOfOtherBackends(t *testing.T) {
	rule := parse(t, `to: [{name: before, weight: 100}, {name: web, weight: 200}, {name: after, weight: 100}]`)
	got, err := routeOfWeb().withWeight(rule, 25)
	want := parse(t, `
to:
- {name: before, weight: 100}
- {name: web-primary, weight: 150}
- {name: web-canary, weight: 50}
- {name: after, weight: 100}`)
	if err != nil || !document.Equal(got, want) {
		t.Errorf("got %s, %v", document.Encode(got), err)
	}
}

func TestWithWeightRefusesARuleThatItCannotDivide(t *testing.T) {
	for rule, want := range map[string]string{
		`to: [{name: web}, {name: docs}]`:                    "too little to divide",
		`to: [{name: web, port: 80}, {name: web, port: 81}]`: "several backends for the app",
	} {
		_, err := routeOfWeb().withWeight(parse(t, rule), 25)
		if !conditions.IsStalled(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", rule, err, want)
		}
	}
}

func TestARuleThatCannotMatchGivesTheCanaryNothingInAnABRun(t *testing.T) {
	r := routeOfWeb()
	r.canary.Spec.Analysis.Match = []flagger.Match{{Port: 80}}
	rules, err := r.expand("rules", parse(t, `to: [{name: web}]`), router.Split{Route: flagger.Route{Weight: 100}})
	want := []document.Node{parse(t, `to: [{name: web-primary, weight: 100}, {name: web-canary, weight: 0}]`)}
	if err != nil || !document.Equal(rules, want) {
		t.Errorf("got %s, %v", document.Encode(rules), err)
	}
}
