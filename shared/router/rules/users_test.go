package rules

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
	"refit.dev/shared/router"
	"refit.dev/shared/router/document"
)

// routeOfWeb is a route with the simplest dialect, for a Canary whose Service is web.
func routeOfWeb() route {
	return route{
		canary: &flagger.Canary{Spec: flagger.CanarySpec{Service: flagger.Service{Name: "web"}}},
		Dialect: Dialect{
			Rules:         []string{"rules"},
			Matches:       "matches",
			Backends:      "to",
			DefaultWeight: 1,
			Lists:         document.Lists{"to": {"name"}},
			Service:       func(backend document.Node, _ string) string { return document.Get[string](backend, "name") },
			Point: func(backend document.Node, service string) error {
				backend["name"] = service
				return nil
			},
		},
	}
}

func parse(t *testing.T, text string) document.Node {
	t.Helper()
	var node document.Node
	if err := yaml.Unmarshal([]byte(text), &node); err != nil {
		t.Fatal(err)
	}
	return document.From(node)
}

func split(t *testing.T, live document.Node, weight int32) document.Node {
	t.Helper()
	wanted := router.Split{Route: flagger.Route{Weight: weight}}
	edited, err := routeOfWeb().splitUsersRoute(&unstructured.Unstructured{Object: live}, wanted)
	if err != nil {
		t.Fatal(err)
	}
	return edited
}

const usersRoute = `
metadata: {name: web}
spec:
  rules:
  - {matches: [{path: /docs}], to: [{name: docs}]}
  - {matches: [{path: /}], to: [{name: web, port: 80}]}`

func TestASplitChangesOnlyTheAppsRules(t *testing.T) {
	got := split(t, split(t, parse(t, usersRoute), 10), 30)
	want := parse(t, `
rules:
- {matches: [{path: /docs}], to: [{name: docs}]}
- matches: [{path: /}]
  to: [{name: web-primary, port: 80, weight: 70}, {name: web-canary, port: 80, weight: 30}]`)
	if !document.Equal(document.Child(got, "spec"), want) {
		t.Errorf("got %s", document.Encode(got["spec"]))
	}
}

func TestUndoingASplitKeepsWhatTheUserEditedSince(t *testing.T) {
	for name, edit := range map[string]func(rule document.Node){
		"nothing":     func(document.Node) {},
		"a new field": func(rule document.Node) { rule["timeout"] = "5s" },
		"the matches": func(rule document.Node) { document.List(rule, "matches")[0]["path"] = "/shop" },
		"the port":    func(rule document.Node) { document.List(rule, "to")[0]["port"] = int64(8080) },
	} {
		t.Run(name, func(t *testing.T) {
			want, live := parse(t, usersRoute), split(t, parse(t, usersRoute), 30)
			edit(document.List(want, "spec.rules")[1])
			edit(document.List(live, "spec.rules")[1])
			got := routeOfWeb().withoutChanges(&unstructured.Unstructured{Object: live})
			if !document.Equal(got, want) {
				t.Errorf("got  %s\nwant %s", document.Encode(got), document.Encode(want))
			}
		})
	}
}

func TestARouteThatDoesNotLeadToTheAppIsAConflict(t *testing.T) {
	live := &unstructured.Unstructured{Object: parse(t, `{spec: {rules: [{to: [{name: docs}]}]}}`)}
	if _, err := routeOfWeb().splitUsersRoute(live, router.Split{}); !conditions.IsStalled(err) {
		t.Errorf("got %v", err)
	}
}
