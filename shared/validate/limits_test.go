package validate

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// The numbers in this file are those that the documentation promises, so they are not taken from the constants.

// numbered lists so many items, each with its own number.
func numbered(format string, count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

func checkLimit(t *testing.T, limit int, field string, refused func(count int) string) {
	t.Helper()
	if got := refused(limit); got != "" {
		t.Errorf("%s: at the limit of %d, got %s", field, limit, got)
	}
	if got := refused(limit + 1); got != field {
		t.Errorf("%s: beyond the limit of %d, got %q", field, limit, got)
	}
}

func TestTheLimitOnAStrategysTerms(t *testing.T) {
	for _, test := range []struct{ field, list, term string }{
		{"priorityStrategy", `{orderPriority: [%s]}`, `{orderedKey: k%d}`},
		{"priorityStrategy", `{weightPriority: [%s]}`, `{weight: 1, matchSelector: {matchLabels: {a: v%d}}}`},
		{"scatterStrategy", `[%s]`, `{key: k%d, value: v}`},
	} {
		strategy := func(count int) string { return test.field + ": " + fmt.Sprintf(test.list, numbered(test.term, count)) }
		checkLimit(t, 64, "spec.updateStrategy."+test.field, func(count int) string {
			return checkSet(t, `spec: {updateStrategy: {`+strategy(count)+`}}`)
		})
		checkLimit(t, 64, "spec."+test.field, func(count int) string {
			var spec refit.InPlaceRolloutSpec
			err := yaml.UnmarshalStrict([]byte(`{targetRef: {kind: Deployment, name: web}, `+strategy(count)+`}`), &spec)
			if err != nil {
				t.Fatal(err)
			}
			return firstField(InPlaceRollout(&spec))
		})
	}
}

func TestTheLimitsOnASet(t *testing.T) {
	const requirement = `{key: k%d, operator: Exists}`
	for _, test := range []struct {
		field, spec, item string
		limit             int
	}{
		// The set has a label to match and a container already, which count too.
		{"spec.selector", `selector: {matchExpressions: [%s]}`, requirement, 32 - 1},
		{"spec.containers", `initContainers: [%s]`, `{name: c%d, image: i}`, 32 - 1},
		{"spec.namespaceSelector", `namespaceSelector: {matchLabels: {%s}}`, `k%d: v`, 32},
		{"spec.updateStrategy.selector", `updateStrategy: {selector: {matchExpressions: [%s]}}`, requirement, 32},
		{"spec.selector", `selector: {matchExpressions: [{key: a, operator: In, values: [%s]}]}`, `v%d`, 1024},
	} {
		checkLimit(t, test.limit, test.field, func(count int) string {
			return checkSet(t, `spec: {`+fmt.Sprintf(test.spec, numbered(test.item, count))+`}`)
		})
	}
}

func TestTheLimitOnACanarysName(t *testing.T) {
	checkLimit(t, 63, "metadata.name", func(length int) string {
		canary := matchingCanary()
		canary.Name = strings.Repeat("a", length)
		return firstField(Canary(canary))
	})
}

// Only the schema counts them. Here the limit follows from their having to rise, and to stay within 100.
func TestTheLimitOnACanarysWeights(t *testing.T) {
	checkLimit(t, 100, "spec.analysis.stepWeights[100]", func(count int) string {
		canary := matchingCanary()
		canary.Spec.Analysis.Iterations, canary.Spec.Analysis.Match = 0, nil
		for i := range int32(count) {
			canary.Spec.Analysis.StepWeights = append(canary.Spec.Analysis.StepWeights, min(i+1, 100))
		}
		return firstField(Canary(canary))
	})
}
