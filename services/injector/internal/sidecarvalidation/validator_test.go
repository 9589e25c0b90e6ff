package sidecarvalidation

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	kruise "refit.dev/shared/api/kruise/v1beta1"
)

// set lays changes over a set that has one container, named after it.
func set(t *testing.T, name string, changes ...string) *kruise.SidecarSet {
	t.Helper()
	var set kruise.SidecarSet
	base := `{metadata: {name: ` + name + `}, spec: {selector: {matchLabels: {app: web}}, containers: [{name: ` +
		name + `, image: i}]}}`
	for _, text := range append([]string{base}, changes...) {
		if err := yaml.Unmarshal([]byte(text), &set); err != nil {
			t.Fatal(err)
		}
	}
	return &set
}

func canaryOf(base string) string {
	return `metadata: {annotations: {apps.kruise.io/sidecarset-canary: "true", apps.kruise.io/sidecarset-base: ` +
		base + `}}`
}

func fields(errs field.ErrorList) string {
	var all []string
	for _, err := range errs {
		all = append(all, err.Field)
	}
	return strings.Join(all, " ")
}

func TestSetsCollideOnlyWhereTheyCouldMeet(t *testing.T) {
	const clash, name = `spec: {containers: [{name: b}]}`, "spec.containers[0].name"
	patch := func(policy string) string {
		return `spec: {patchPodMetadata: [{annotations: {k: "{}"}, patchPolicy: ` + policy + `}]}`
	}
	for reason, test := range map[string]struct {
		mine   []string
		theirs string
		want   string
	}{
		"nothing in common":  {},
		"a container's name": {mine: []string{clash}, want: name},
		"across the two lists": {
			mine: []string{`spec: {initContainers: [{name: b}]}`}, want: "spec.initContainers[0].name",
		},
		"a slot's name": {
			mine:   []string{`spec: {containers: [{name: b-2}]}`},
			theirs: `spec: {containers: [{upgradeStrategy: {upgradeType: HotUpgrade}}]}`, want: name,
		},
		"other pods": {mine: []string{clash}, theirs: `spec: {selector: {matchLabels: {app: db}}}`},
		"other namespaces": {
			mine:   []string{clash, `spec: {namespace: x}`},
			theirs: `spec: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: z}}}`,
		},
		"a canary and its base": {mine: []string{clash, canaryOf("b")}},
		"a base and its canary": {mine: []string{clash}, theirs: canaryOf("a")},
		"another set's canary":  {mine: []string{clash}, theirs: canaryOf("c"), want: name},
		"one volume, defaulted": {
			mine: []string{`spec: {volumes: [{name: v}]}`}, theirs: `spec: {volumes: [{name: v, emptyDir: {}}]}`,
		},
		"two volumes, one name": {
			mine:   []string{`spec: {volumes: [{name: v}]}`},
			theirs: `spec: {volumes: [{name: v, hostPath: {path: /}}]}`, want: "spec.volumes[0]",
		},
		"an annotation retained": {mine: []string{patch("Overwrite")}, theirs: patch("Retain")},
		"an annotation merged":   {mine: []string{patch("MergePatchJson")}, theirs: patch("MergePatchJson")},
		"an annotation disputed": {
			mine: []string{patch("MergePatchJson")}, theirs: patch("Overwrite"),
			want: "spec.patchPodMetadata[0].annotations[k]",
		},
	} {
		mine := set(t, "a", test.mine...)
		all := []kruise.SidecarSet{*mine, *set(t, "b", test.theirs)}
		if got := fields(newConflicts(&kruise.SidecarSet{}, mine, all)); got != test.want {
			t.Errorf("%s: got %q", reason, got)
		}
		if got := fields(newConflicts(mine, mine, all)); got != "" {
			t.Errorf("%s: a conflict that was there before blocks an edit: %s", reason, got)
		}
	}
}

func TestACanaryKeepsOneBaseThatIsNoCanary(t *testing.T) {
	a, b := set(t, "a", canaryOf("b")), set(t, "b")
	for reason, test := range map[string]struct {
		errs    field.ErrorList
		refused bool
	}{
		"a plain base":      {validateCanary(a, b, nil), false},
		"no base":           {validateCanary(a, &kruise.SidecarSet{}, nil), true},
		"a canary as base":  {validateCanary(a, set(t, "b", canaryOf("c")), nil), true},
		"a base as canary":  {validateCanary(a, b, []kruise.SidecarSet{*set(t, "c", canaryOf("a"))}), true},
		"changing the base": {validateTransition(a, set(t, "a", canaryOf("c"))), true},
		"ceasing to be one": {validateTransition(a, set(t, "a")), false},
	} {
		if (len(test.errs) > 0) != test.refused {
			t.Errorf("%s: got %v", reason, test.errs)
		}
	}
}

func TestTheAllowListGoesByTheSetsLabels(t *testing.T) {
	const refused = "spec.patchPodMetadata[0].annotations[example.com/k]"
	patching := set(
		t,
		"a",
		`{metadata: {labels: {team: mesh}}, spec: {patchPodMetadata: [{annotations: {example.com/k: v}}]}}`,
	)
	rule := func(team, pattern string) string {
		return `{"rules": [{"selector": {"matchLabels": {"team": "` + team + `"}}, "allowedAnnotationKeyExprs": ["` +
			pattern + `"]}]}`
	}
	for _, test := range []struct {
		text     string
		allowAny bool
		want     string
	}{
		{"", false, refused},
		{"", true, ""},
		{rule("mesh", "^example"), false, ""},
		{rule("logs", "^example"), false, refused},
		{rule("logs", "^other"), true, ""},
		{rule("mesh", "^other"), true, refused},
		{rule("mesh", "("), true, "spec.patchPodMetadata"},
		{"{", true, "spec.patchPodMetadata"},
	} {
		if got := fields(allowList{text: test.text}.check(patching, test.allowAny)); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}
