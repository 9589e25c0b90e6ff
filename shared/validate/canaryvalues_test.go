package validate

import (
	"testing"

	"sigs.k8s.io/yaml"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

func canaryWith(t *testing.T, spec string) *flagger.Canary {
	t.Helper()
	canary := matchingCanary()
	if err := yaml.UnmarshalStrict([]byte(spec), &canary.Spec); err != nil {
		t.Fatal(err)
	}
	return canary
}

func TestCanaryValues(t *testing.T) {
	const minimum = "spec.autoscalerRef.primaryScalerReplicas.minReplicas"
	bounds := func(kind, fields string) string {
		return "autoscalerRef: {kind: " + kind + ", primaryScalerReplicas: {" + fields + "}}"
	}
	for _, c := range []struct{ spec, field string }{
		{`analysis: {interval: 596523h}`, ""},
		{`analysis: {interval: 596524h}`, "spec.analysis.interval"},
		{`analysis: {interval: 999999999h}`, "spec.analysis.interval"},
		{`analysis: {metrics: [{query: up, interval: 999999999h}]}`, "spec.analysis.metrics[0].interval"},
		{`analysis: {webhooks: [{url: "http://a", timeout: 999999999h}]}`, "spec.analysis.webhooks[0].timeout"},
		{`service: {timeout: soon}`, "spec.service.timeout"},
		{`service: {backendTimeout: -1s}`, "spec.service.backendTimeout"},
		{`service: {retries: {perTryTimeout: 999999999h}}`, "spec.service.retries.perTryTimeout"},
		{`service: {corsPolicy: {maxAge: 999999h}}`, "spec.service.corsPolicy.maxAge"},
		{`service: {targetPort: "8080", portName: grpc-web, appProtocol: kubernetes.io/h2c}`, ""},
		{`service: {targetPort: http}`, ""},
		{`service: {targetPort: 70000}`, "spec.service.targetPort"},
		{`service: {targetPort: "70000"}`, "spec.service.targetPort"},
		{`service: {targetPort: Http_Port}`, "spec.service.targetPort"},
		{`service: {portName: HTTP}`, "spec.service.portName"},
		{`service: {appProtocol: "a b"}`, "spec.service.appProtocol"},
		{`service: {apex: {labels: {team: "a b"}}}`, "spec.service.apex.labels"},
		{`service: {primary: {annotations: {"a b": c}}}`, "spec.service.primary.annotations"},
		{`service: {canary: {labels: {"a/b/c": d}}}`, "spec.service.canary.labels"},
		{
			`analysis: {metrics: [{query: up, thresholdRange: {min: 99, max: 5}}]}`,
			"spec.analysis.metrics[0].thresholdRange.min",
		},
		{bounds("ScaledObject", "minReplicas: 0"), ""},
		{bounds("HorizontalPodAutoscaler", "minReplicas: 0"), minimum},
		{bounds("HorizontalPodAutoscaler", "minReplicas: 2, maxReplicas: 2"), ""},
		{bounds("ScaledObject", "minReplicas: 3, maxReplicas: 2"), minimum},
	} {
		canary := canaryWith(t, c.spec)
		if refused, kept := CanaryValues(&flagger.Canary{}, canary); firstField(refused) != c.field || len(kept) > 0 {
			t.Errorf("%s: a new Canary gets %v, and the warnings %v", c.spec, refused, kept)
		}
		if refused, kept := CanaryValues(canary, canary); firstField(kept) != c.field || len(refused) > 0 {
			t.Errorf("%s: a stored Canary gets %v, and the warnings %v", c.spec, refused, kept)
		}
		if errs := Canary(canary); len(errs) > 0 {
			t.Errorf("%s: a stored Canary would stall: %v", c.spec, errs)
		}
	}
}

func TestAStoredValueMayMoveButNotChange(t *testing.T) {
	stored := canaryWith(t, `analysis: {webhooks: [{timeout: 999999999h}]}`)
	next := canaryWith(t, `analysis: {webhooks: [{timeout: 888888888h}, {timeout: 999999999h}]}`)
	refused, _ := CanaryValues(stored, next)
	if len(refused) != 1 || firstField(refused) != "spec.analysis.webhooks[0].timeout" {
		t.Errorf("got %v", refused)
	}
}
