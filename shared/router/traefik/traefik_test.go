package traefik

import (
	"strings"
	"testing"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
	"refit.dev/shared/router"
)

func TestWhatATraefikServiceCannotExpressIsRefusedByItsField(t *testing.T) {
	for field, spec := range map[string]flagger.CanarySpec{
		"spec.analysis.match":  {Analysis: flagger.Analysis{Match: []flagger.Match{{Port: 80}}}},
		"spec.analysis.mirror": {Analysis: flagger.Analysis{Mirror: true}},
		"spec.service.rewrite": {Service: flagger.Service{Rewrite: &flagger.Rewrite{URI: "/v2"}}},
	} {
		err := New(router.Access{}).Check(&flagger.Canary{Spec: spec})
		if !conditions.IsStalled(err) || !strings.HasPrefix(err.Error(), field+":") {
			t.Errorf("%s: got %v", field, err)
		}
	}
}

func TestAMatchAndARewriteThatAskForNothingAreAccepted(t *testing.T) {
	canary := &flagger.Canary{Spec: flagger.CanarySpec{Service: flagger.Service{
		Name:    "web",
		Match:   []flagger.Match{{URI: &flagger.StringMatch{Prefix: "/"}}},
		Rewrite: &flagger.Rewrite{URI: "/"},
	}}}
	if err := New(router.Access{}).Check(canary); err != nil {
		t.Error(err)
	}
}
