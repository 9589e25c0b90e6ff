package validate

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestAComparisonIsOfOneKindAndHasOnlyItsOptions(t *testing.T) {
	const sides = "sides: {label: to, candidate: a, stable: b}"
	for text, want := range map[string]string{
		"gauge: queue, worse: Either, negligible: 100": "",
		"resource: memory, container: app":             "",
		"mean: took_seconds, " + sides:                 "",
		"bad: a, total: b, minTraffic: 0":              "",
		"":                                             "give one of",
		"bad: a":                                       "give both bad and total",
		"bad: a, total: a":                             "same as total",
		"bad: a, total: b, minTraffic: 1":              "at most 0.5",
		`mean: a, sides: {candidate: "{{target}}", stable: "{{ target }}-.*"}`: "",
		`mean: a, sides: {candidate: "a(", stable: b}`:                         "missing closing )",
		`mean: a, sides: {candidate: a, stable: "{{ targt }}"}`:                "only these names",
		"gauge: a, rate: b":               "has gauge, and also rate",
		"rate: rate(a)":                   "must be a series selector",
		"gauge: jobs_total":               "use rate",
		"mean: took_sum":                  "without _sum",
		"bad: a, total: b, worse: Lower":  "compare.worse",
		"bad: a, total: b, negligible: 5": "at most 0.5",
		"gauge: a, container: app":        "compare.container",
		"gauge: a, minTraffic: 0":         "compare.minTraffic",
		"gauge: a, " + sides:              "compare.sides",
	} {
		var spec refit.GateSpec
		if err := yaml.UnmarshalStrict([]byte("checks: [{name: c, compare: {"+text+"}}]"), &spec); err != nil {
			t.Fatal(err)
		}
		err := Gate(&spec).ToAggregate()
		if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
