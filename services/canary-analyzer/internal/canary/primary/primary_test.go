package primary

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/workload"
)

func TestIncluded(t *testing.T) {
	all := map[string]string{
		"team":                             "a",
		"cost/centre":                      "b",
		"kustomize.toolkit.fluxcd.io/name": "c",
		"refit.dev/hold":                   "d",
		corev1.LastAppliedConfigAnnotation: "e",
	}
	for want, prefixes := range map[string][]string{
		"map[]": nil, "map[cost/centre:b]": {"cost/"}, "map[cost/centre:b team:a]": {"*"},
	} {
		if got := fmt.Sprint(Rules{Prefixes: prefixes}.Included(all)); got != want {
			t.Errorf("%v let through %s", prefixes, got)
		}
	}
}

func TestATemplateIsReadBackFromItsPrimary(t *testing.T) {
	own := func() *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: map[string]string{"app": "shop"}}
	}
	target := &corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "shop", "tier": "front"}},
		Spec: corev1.PodSpec{
			Containers:                []corev1.Container{{Image: "shop:1"}},
			TopologySpreadConstraints: []corev1.TopologySpreadConstraint{{LabelSelector: own()}},
			Affinity: &corev1.Affinity{
				PodAntiAffinity: &corev1.PodAntiAffinity{
					RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{LabelSelector: own()}},
				},
			},
		},
	}
	identity := identify(t, own().MatchLabels, nil)
	made := identity.Template("web", Revision{Template: target})
	for _, labels := range []map[string]string{
		made.Labels, made.Spec.TopologySpreadConstraints[0].LabelSelector.MatchLabels,
		made.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].LabelSelector.MatchLabels,
	} {
		if labels["app"] != "shop-primary" {
			t.Errorf("the primary goes by %v", labels)
		}
	}

	edited := target.DeepCopy()
	edited.Spec.Containers[0].Image = "shop:2"
	made.Annotations = map[string]string{"flagger-id": "1"}
	for _, live := range []*corev1.PodTemplateSpec{target, edited} {
		if source, _ := identity.SourceTemplate(made, live, Rules{}, "web"); !equality.Semantic.DeepEqual(source, target) {
			t.Errorf("read back %v", source)
		}
	}
}

func identify(t *testing.T, selector map[string]string, primary *metav1.LabelSelector) Identity {
	t.Helper()
	target := workload.Workload{Selector: &metav1.LabelSelector{MatchLabels: selector}}
	identity, err := Rules{SelectorLabels: []string{"app"}}.Identify(target, primary)
	if err != nil {
		t.Fatal(err)
	}
	return identity
}

func TestAPrimaryKeepsItsSelectorWhenTheTargetGetsAnother(t *testing.T) {
	before, after := map[string]string{"app": "web"}, map[string]string{"app": "shop", "tier": "front"}
	identity := identify(t, after, identify(t, before, nil).Primary)
	made := identity.Template(
		"web",
		Revision{Template: &corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: after}}},
	)
	for what, test := range map[string]struct{ got, want string }{
		"the pods' labels":             {labels.Set(made.Labels).String(), "app=web-primary,tier=front"},
		"the target's labels":          {made.Annotations[refit.TargetLabelsAnnotation], "app=shop"},
		"the selector during a change": {identity.PrimaryMatchLabels(before, after).String(), "app=web-primary"},
		"the selector afterwards":      {identity.PrimaryMatchLabels(after).String(), "app=web-primary,tier=front"},
	} {
		if test.got != test.want {
			t.Errorf("%s: got %s, want %s", what, test.got, test.want)
		}
	}
}

func TestARevisionThatRecordsNoAbsentConfigsStillMatches(t *testing.T) {
	present := Revision{Template: &corev1.PodTemplateSpec{}, Absent: []string{"secret/later"}}
	for stored, want := range map[string]bool{
		`{"template":{}}`: true,
		`{"template":{},"absent":["secret/later"]}`: true,
		`{"template":{},"absent":[]}`:               false,
	} {
		if got := present.Matches([]byte(stored)); got != want {
			t.Errorf("%s: got %t", stored, got)
		}
	}
}
