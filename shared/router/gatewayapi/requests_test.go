package gatewayapi

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/router/document"
)

func parse(t *testing.T, text string) document.Node {
	t.Helper()
	var node document.Node
	if err := yaml.Unmarshal([]byte(text), &node); err != nil {
		t.Fatal(err)
	}
	return document.From(node)
}

func TestNarrow(t *testing.T) {
	testers := []flagger.Match{{Headers: map[string]flagger.StringMatch{"x-group": {Exact: "testers"}}}}
	for name, test := range map[string]struct{ match, want, refusal string }{
		"the route's path is kept": {
			match: `{path: {type: Exact, value: /shop}}`,
			want:  `{path: {type: Exact, value: /shop}, headers: [{type: Exact, name: x-group, value: testers}]}`,
		},
		"the route wants another value for the header": {
			match:   `{headers: [{type: Exact, name: X-Group, value: staff}]}`,
			refusal: "match[0].headers.x-group: the route already has a condition on it",
		},
		"the route has the same condition": {
			match:   `{headers: [{type: Exact, name: x-group, value: testers}]}`,
			refusal: "it would send everyone to the canary",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := requests{}.Narrow("match", []document.Node{parse(t, test.match)}, testers)
			if test.refusal != "" {
				if err == nil || !strings.Contains(err.Error(), test.refusal) {
					t.Errorf("got %v, want %q", err, test.refusal)
				}
				return
			}
			if err != nil || !document.Equal(got, []document.Node{parse(t, test.want)}) {
				t.Errorf("got %s, %v", document.Encode(got), err)
			}
		})
	}
}

func TestPendingNamesAParentThatHasNotAcceptedTheRoute(t *testing.T) {
	const route = `
metadata: {name: web, namespace: shop, generation: 2}
spec: {parentRefs: [{name: public}]}
status:
  parents:
  - parentRef: {name: %s}
    conditions: [{type: Accepted, status: "%s", observedGeneration: %d, reason: NotAllowedByListeners}]`
	const waiting = "Gateway shop/public to accept HTTPRoute web"
	for _, test := range []struct {
		parent, status string
		generation     int
		want           string
	}{
		{"public", "True", 2, ""},
		{"public", "True", 1, waiting},
		{"public", "False", 2, waiting + " (NotAllowedByListeners)"},
		{"removed", "False", 1, ""},
	} {
		live := parse(t, fmt.Sprintf(route, test.parent, test.status, test.generation))
		if got := pending(&unstructured.Unstructured{Object: live}); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}
