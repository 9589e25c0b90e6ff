package registration

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// The limits of the API server.
const (
	maxExpression = 100_000
	maxObject     = 1500 << 10
)

func sets(count int, edit func(name string, spec *kruise.SidecarSetSpec)) []kruise.SidecarSet {
	all := make([]kruise.SidecarSet, count)
	for i := range all {
		name := fmt.Sprint("set-", i)
		all[i] = kruise.SidecarSet{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: kruise.SidecarSetSpec{
			Selector:   &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}},
			Containers: []kruise.SidecarContainer{{Container: corev1.Container{Name: "side", Image: "side"}}},
		}}
		edit(name, &all[i].Spec)
	}
	return all
}

func named(name string, spec *kruise.SidecarSetSpec) { spec.Namespace = name }

func labelled(name string, spec *kruise.SidecarSetSpec) {
	spec.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"tenant": name}}
}

func largest(name string, spec *kruise.SidecarSetSpec) {
	spec.Namespace, spec.Selector = name, &metav1.LabelSelector{}
	key := strings.Repeat("a.", 126) + "a/" + strings.Repeat("k", 63)
	for range 32 {
		spec.Selector.MatchExpressions = append(spec.Selector.MatchExpressions, metav1.LabelSelectorRequirement{
			Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: slices.Repeat([]string{strings.Repeat("v", 63)}, 32),
		})
	}
}

func rollouts(namespaces, each int, target string) []refit.InPlaceRollout {
	var all []refit.InPlaceRollout
	for i := range namespaces * each {
		all = append(all, refit.InPlaceRollout{
			ObjectMeta: metav1.ObjectMeta{Namespace: fmt.Sprint("ns-", i/each)},
			Spec: refit.InPlaceRolloutSpec{
				TargetRef: refit.TargetReference{Kind: "Deployment", Name: fmt.Sprint(target, i)},
			},
		})
	}
	return all
}

func TestGuardsGetCoarserRatherThanTooLarge(t *testing.T) {
	for reason, test := range map[string]struct {
		sets       []kruise.SidecarSet
		rollouts   []refit.InPlaceRollout
		has, lacks string
	}{
		"a thousand named namespaces": {sets: sets(1000, named), has: `'set-999': ['in app set-999|lacks side']`},
		"a few namespace selectors": {
			sets: sets(10, labelled), has: `{"key":"tenant","operator":"In","values":["set-9"]}`,
		},
		"too many namespace selectors": {sets: sets(1000, labelled), has: `'in app set-999|lacks side'`, lacks: "tenant"},
		"the largest selector":         {sets: sets(1, largest), has: "notin a.a."},
		"too many large selectors":     {sets: sets(20, largest), has: `'set-19': ['lacks *']`},
		"too many namespaces":          {sets: sets(20000, named), has: `\n['lacks *']`, lacks: "set-1"},
		"some rollouts": {
			rollouts: rollouts(2, 2, "web"), has: `'ns-1': ['ungated Deployment web2', 'ungated Deployment web3']`,
		},
		"a flood in one namespace": {
			rollouts: append(rollouts(1, 5000, "web"), rollouts(2, 1, "api")...),
			has:      `'ns-1': ['ungated Deployment api1']`, lacks: "web",
		},
		"a flood leaves the sets exact": {
			sets: sets(1000, named), rollouts: rollouts(20000, 1, "web"), has: `['in app set-999|lacks side']`,
			lacks: "ns-",
		},
		"a target that is no name": {rollouts: rollouts(1, 1, "']oops"), lacks: "oops"},
		"a set that was never checked": {
			sets:  sets(1, func(_ string, spec *kruise.SidecarSetSpec) { spec.Containers[0].Name = "']oops" }),
			lacks: "oops",
		},
	} {
		fallbacks := cover(test.sets, test.rollouts)
		data, err := json.Marshal(Webhooks{Namespace: "refit"}.mutating(make([]byte, 2048), "key", fallbacks, nil))
		if err != nil {
			t.Fatal(err)
		}
		text := string(data)
		if len(text) > maxObject || !strings.Contains(text, test.has) ||
			(test.lacks != "" && strings.Contains(text, test.lacks)) {
			t.Errorf("%s: got %d bytes: %.2000s", reason, len(text), text)
		}
		if slices.ContainsFunc(fallbacks, func(g fallback) bool { return len(g.condition) > maxExpression }) {
			t.Errorf("%s: an expression is too long", reason)
		}
	}
}

func TestGuardsDoNotDependOnTheOrderOfTheCache(t *testing.T) {
	someSets, someRollouts := append(sets(500, named), sets(5, labelled)...), rollouts(3, 3, "web")
	first := Webhooks{}.mutating(nil, "key", cover(someSets, someRollouts), nil)
	slices.Reverse(someSets)
	slices.Reverse(someRollouts)
	if !equality.Semantic.DeepEqual(first, Webhooks{}.mutating(nil, "key", cover(someSets, someRollouts), nil)) {
		t.Error("the entries differ, and would be written again and again")
	}
}

// The API server quotes a webhook's path to the user when it fails closed.
func TestOnlyAnEntryThatFailsOpenHasTheKey(t *testing.T) {
	for _, webhooks := range []Webhooks{{Namespace: "refit"}, {Namespace: "refit", URL: "https://injector:9443"}} {
		key := newKey()
		configuration := admissionv1.MutatingWebhookConfiguration{
			Webhooks: webhooks.mutating(nil, key, cover(sets(2, named), rollouts(1, 1, "web")), nil),
		}
		if got := keyOf(&configuration); got != key {
			t.Errorf("read back the key %q, not %q", got, key)
		}
		for _, webhook := range configuration.Webhooks {
			if *webhook.FailurePolicy != admissionv1.Ignore && strings.Contains(webhook.String(), key) {
				t.Errorf("%s fails closed, and has the key", webhook.Name)
			}
		}
	}
}
