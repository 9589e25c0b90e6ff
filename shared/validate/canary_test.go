package validate

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

func matchingCanary() *flagger.Canary {
	canary := &flagger.Canary{Spec: flagger.CanarySpec{
		TargetRef: flagger.ObjectReference{Kind: "Deployment", Name: "web"}, Service: flagger.Service{Port: 80},
		Analysis: flagger.Analysis{Iterations: 3, Match: []flagger.Match{{}}},
	}}
	canary.Name, canary.Namespace = "web", "shop"
	return canary
}

func firstField(errs field.ErrorList) string {
	if len(errs) == 0 {
		return ""
	}
	return errs[0].Field
}

func TestCanaryReferences(t *testing.T) {
	for name, test := range map[string]struct {
		target  flagger.ObjectReference
		refused string
	}{
		"its own namespace": {flagger.ObjectReference{Kind: "Deployment", Name: "web", Namespace: "shop"}, ""},
		"another namespace": {
			flagger.ObjectReference{Kind: "Deployment", Name: "web", Namespace: "bank"}, "spec.targetRef.namespace",
		},
		"a core Service": {flagger.ObjectReference{APIVersion: "core/v1", Kind: "Service", Name: "web"}, ""},
		"a Knative Service": {
			flagger.ObjectReference{APIVersion: "serving.knative.dev/v1", Kind: "Service", Name: "web"},
			"spec.targetRef.apiVersion",
		},
	} {
		canary := matchingCanary()
		canary.Spec.TargetRef = test.target
		if errs := Canary(canary); firstField(errs) != test.refused {
			t.Errorf("%s: got %v", name, errs)
		}
	}
}

func TestCanaryChange(t *testing.T) {
	for name, test := range map[string]struct {
		edit               func(*flagger.CanarySpec)
		idle, whileServing string
	}{
		"the target":  {func(s *flagger.CanarySpec) { s.TargetRef.Name = "other" }, "spec.targetRef", "spec.targetRef"},
		"the router":  {func(s *flagger.CanarySpec) { s.Provider = "kubernetes" }, "", "spec.provider"},
		"the Service": {func(s *flagger.CanarySpec) { s.Service.Name = "other" }, "", "spec.service.name"},
		"the Ingress": {
			func(s *flagger.CanarySpec) { s.IngressRef = &flagger.ObjectReference{Name: "other"} }, "",
			"spec.ingressRef",
		},
		"A/B to weights": {
			func(s *flagger.CanarySpec) { s.Analysis = flagger.Analysis{StepWeight: 5} }, "", "spec.analysis.match",
		},
		"headless": {
			func(s *flagger.CanarySpec) { s.Service.Headless = true }, "spec.service.headless", "spec.service.headless",
		},
		"headless, with new Services": {
			func(s *flagger.CanarySpec) { s.Service.Headless, s.Service.Name = true, "other" }, "", "spec.service.name",
		},
		"more iterations": {func(s *flagger.CanarySpec) { s.Analysis.Iterations++ }, "", ""},
	} {
		for weight, refused := range map[int32]string{0: test.idle, 100: test.whileServing} {
			old, next := matchingCanary(), matchingCanary()
			old.Status.Run = &flagger.Run{Route: flagger.Route{Weight: weight}}
			test.edit(&next.Spec)
			if errs := CanaryChange(old, next); firstField(errs) != refused {
				t.Errorf("%s at a weight of %d: got %v", name, weight, errs)
			}
		}
	}
}
