package sidecarset

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func podWith(t *testing.T, own, target string) metav1.Object {
	t.Helper()
	set, err := labels.ConvertSelectorToLabelsMap(own)
	if err != nil {
		t.Fatal(err)
	}
	return &metav1.ObjectMeta{Labels: set, Annotations: map[string]string{refit.TargetLabelsAnnotation: target}}
}

func parseSelector(t *testing.T, text string) *metav1.LabelSelector {
	t.Helper()
	selector, err := metav1.ParseToLabelSelector(text)
	if err != nil {
		t.Fatal(err)
	}
	return selector
}

func TestAPrimaryIsSelectedAsItsTargetIs(t *testing.T) {
	const primary = "app=web-primary,tier=front"
	for reason, test := range map[string]struct {
		selector, own, target string
		want                  bool
	}{
		"the target's value":              {"app=web", primary, "app=web", true},
		"with a label that is the same":   {"app=web,tier=front", primary, "app=web", true},
		"with a label that fails":         {"app=web,tier=back", primary, "app=web", false},
		"a pod with no annotation":        {"app=web", primary, "", false},
		"the target is excluded":          {"app notin (web)", primary, "app=web", false},
		"another app is excluded":         {"app notin (db)", primary, "app=web", true},
		"the primary's own value":         {"app=web-primary", primary, "app=web", true},
		"both values":                     {"app in (web,web-primary)", primary, "app=web", true},
		"the primary is excluded by name": {"app=web,app notin (web-primary)", primary, "app=web", false},
		"that value under another key":    {"app=web,tier notin (web-primary)", primary, "app=web", true},
		"the label only has to exist":     {"app", primary, "app=web", true},
		"two labels differ":               {"app=web,tier=edge", primary, "app=web,tier=edge", true},
		"one own value counts for all":    {"app=web-primary,tier=front", primary, "app=web,tier=edge", true},
		"a label that the pod lacks":      {"team=a", primary, "team=a", false},
		"entries that are no pairs":       {"app=web", primary, ",app,app=a=b,app=web", true},
		"a key that is repeated":          {"app=web", primary, "app=web,app=db", true},
		"a pod with no labels":            {"!app", "", "app=web", true},
	} {
		written := parseSelector(t, test.selector)
		selector, _ := metav1.LabelSelectorAsSelector(written)
		pod := podWith(t, test.own, test.target)
		if got := Selects(selector, pod); got != test.want {
			t.Errorf("%s: got %t", reason, got)
		}
		if !labels.Equals(pod.GetLabels(), podWith(t, test.own, "").GetLabels()) {
			t.Errorf("%s: the pod's labels were changed", reason)
		}
		listed, err := metav1.LabelSelectorAsSelector(ListSelector(written))
		if err != nil || (test.want && !listed.Matches(labels.Set(pod.GetLabels()))) {
			t.Errorf("%s: a list with %v would miss the pod: %v", reason, listed, err)
		}
	}
}

func TestASidecarSetForThePrimaryReplacesTheTargetsWithTheSameContainer(t *testing.T) {
	index := NewIndex("refit-system")
	for _, set := range []struct{ name, selector, container string }{
		{"a-proxy", "app=web", "proxy"}, {"b-proxy", "app=web-primary", "proxy"}, {"logs", "app=web", "logs"},
	} {
		index.Put(&kruise.SidecarSet{ObjectMeta: metav1.ObjectMeta{Name: set.name}, Spec: kruise.SidecarSetSpec{
			Selector:   parseSelector(t, set.selector),
			Containers: []kruise.SidecarContainer{{Container: corev1.Container{Name: set.container}}},
		}})
	}
	for pod, want := range map[metav1.Object]string{
		podWith(t, "app=web", ""):                "[a-proxy logs]",
		podWith(t, "app=web-primary", "app=web"): "[b-proxy logs]",
	} {
		var got []string
		for _, entry := range index.Injecting("shop", nil, pod) {
			got = append(got, entry.Set.Name)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%v: got %v, want %s", pod.GetLabels(), got, want)
		}
	}
}
