package istio

import (
	"testing"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
	"refit.dev/shared/router/document"
)

func TestABackendIsPointedAtAnotherServiceInTheSameForm(t *testing.T) {
	for host, want := range map[string]string{
		"web":                        "web-canary",
		"web.shop":                   "web-canary.shop",
		"web.shop.svc.cluster.local": "web-canary.shop.svc.cluster.local",
	} {
		backend := document.Node{"destination": document.Node{"host": host}}
		if got := service(backend, "shop"); got != "web" {
			t.Errorf("%s is taken for Service %q", host, got)
		}
		err := point(backend, "web-canary")
		if got := document.Get[string](backend, "destination.host"); err != nil || got != want {
			t.Errorf("%s became %s, %v", host, got, err)
		}
	}
}

func TestAHostElsewhereIsNoServiceOfTheNamespace(t *testing.T) {
	for _, host := range []string{"web.other", "web.shop.example.com", "web.shopping.svc"} {
		if got := service(document.Node{"destination": document.Node{"host": host}}, "shop"); got != "" {
			t.Errorf("%s is taken for Service %q", host, got)
		}
	}
}

func TestABackendWithASubsetIsAConflict(t *testing.T) {
	backend := document.Node{"destination": document.Node{"host": "web", "subset": "v1"}}
	if err := point(backend, "web-canary"); !conditions.IsStalled(err) {
		t.Errorf("got %v", err)
	}
}

func TestNarrowAddsAHeaderBesideTheRoutesOwn(t *testing.T) {
	own := flagger.Match{Headers: map[string]flagger.StringMatch{"x-region": {Exact: "eu"}}}
	audience := flagger.Match{Headers: map[string]flagger.StringMatch{"x-user": {Suffix: ".test"}}}
	got, err := requests{}.Narrow("match", []document.Node{document.From(own)}, []flagger.Match{audience})
	const want = `[{"headers":{"x-region":{"exact":"eu"},"x-user":{"regex":".*\\.test$"}}}]`
	if err != nil || document.Encode(got) != want {
		t.Errorf("got %s, %v", document.Encode(got), err)
	}
}
