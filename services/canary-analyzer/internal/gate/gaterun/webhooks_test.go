package gaterun

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestARunShowsOnlyTheHostOfASharedGatesWebhook(t *testing.T) {
	whole := refit.TestWebhook{
		URL:      "https://user:password@tests.example:8443/hook/token?key=token#token",
		Metadata: map[string]string{"cmd": "curl -H 'Authorization: token'"},
	}
	spec := &refit.GateSpec{Checks: []refit.Check{{Name: "errors"}, {Name: "smoke", Test: &refit.Test{Webhook: &whole}}}}
	for gateNamespace, want := range map[string]refit.TestWebhook{
		"shop":         *whole.DeepCopy(),
		"refit-system": {URL: "https://tests.example:8443"},
	} {
		run := &refit.GateRun{Spec: refit.GateRunSpec{GateRef: refit.GateReference{Namespace: gateNamespace}}}
		run.Namespace = "shop"
		if got := copyForRun(run, spec).Checks[1].Test.Webhook; !equality.Semantic.DeepEqual(*got, want) {
			t.Errorf("a Gate in %s: got %+v, want %+v", gateNamespace, *got, want)
		}
	}
}
