package resourceexpr

import (
	"encoding/json"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	kruise "refit.dev/shared/api/kruise/v1beta1"
)

func TestAPolicySizesAfterItsTargets(t *testing.T) {
	const containers = `
- {name: app-a, resources: {requests: {cpu: 100m}, limits: {cpu: 1, memory: 1Gi}}}
- {name: app-b, resources: {requests: {cpu: 300m}, limits: {cpu: 2}}}
- {name: huge, resources: {requests: {cpu: "1e999999"}}}`
	const all = `resourcesExpr: {requests: {cpu: cpu, memory: memory + 1Mi}, limits: {cpu: cpu, memory: 64Mi}}`
	for text, want := range map[string]string{
		`targetContainersMode: sum, targetContainersNameRegex: app`: `{"limits":{"cpu":"3"},` +
			`"requests":{"cpu":"400m","memory":"1Mi"}}`,
		`targetContainersMode: max, targetContainersNameRegex: app`: `{"limits":{"cpu":"2"},` +
			`"requests":{"cpu":"300m","memory":"1Mi"}}`,
		`targetContainersMode: max, targetContainersNameRegex: -a$`: `{"limits":{"cpu":"1","memory":"64Mi"},` +
			`"requests":{"cpu":"100m","memory":"1Mi"}}`,
		`targetContainersMode: sum`: `the cpu request: an amount is too large`,
		`targetContainersMode: sum, targetContainersNameRegex: none`: `none of the pod's own containers matches ` +
			`targetContainersNameRegex "none"`,
	} {
		var spec kruise.ResourcesPolicy
		var targets []corev1.Container
		err := errors.Join(
			yaml.UnmarshalStrict([]byte("{"+text+", "+all+"}"), &spec),
			yaml.UnmarshalStrict([]byte(containers), &targets),
		)
		if err != nil {
			t.Fatal(err)
		}
		policy, errs := NewPolicy(nil, &spec)
		if len(errs) > 0 {
			t.Fatal(errs)
		}
		resources, err := policy.Resources(targets)
		got, _ := json.Marshal(resources)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}
