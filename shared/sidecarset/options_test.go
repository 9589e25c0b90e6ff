package sidecarset

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestABadOptionIsNamed(t *testing.T) {
	for key, value := range map[string]string{
		refit.RecreateAnnotation: "yes", refit.DrainAnnotation: "5", refit.ProgressDeadlineAnnotation: "0s",
		refit.LifecycleAnnotation: `{"preDelete":{"labelsHandler":{"a":"b"}}}`, DisabledAnnotation: "True",
		"refit.dev/gates": "careful",
	} {
		_, errs := OptionsOf(&kruise.SidecarSet{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{key: value}}})
		if len(errs) != 1 || !strings.Contains(errs[0].Field, key) {
			t.Errorf("%s=%s: got %v", key, value, errs)
		}
	}
}

func TestPatchedAnnotations(t *testing.T) {
	template := &Template{PatchPodMetadata: []kruise.PodMetadataPatch{
		{PatchPolicy: kruise.Retain, Annotations: map[string]string{"kept": "set", "filled": "set"}},
		{PatchPolicy: kruise.Overwrite, Annotations: map[string]string{"replaced": "set", "same": "pod"}},
		{PatchPolicy: kruise.MergePatchJSON, Annotations: map[string]string{"merged": `{"b":null,"c":3}`, "has": `{"a":1}`}},
	}}
	got, err := template.PatchedAnnotations(
		map[string]string{"kept": "pod", "replaced": "pod", "same": "pod", "merged": `{"a":1,"b":2}`, "has": `{ "a": 1 }`},
	)
	if want := `map[filled:set merged:{"a":1,"c":3} replaced:set]`; err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := template.PatchedAnnotations(map[string]string{"merged": "text"}); err == nil {
		t.Error("text was merged with")
	}
}

func TestIndex(t *testing.T) {
	index := NewIndex("refit-system")
	put := func(name, namespace string, annotations map[string]string, selected ...string) {
		index.Put(
			&kruise.SidecarSet{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: annotations}, Spec: kruise.SidecarSetSpec{
				Namespace: namespace,
				Selector: &metav1.LabelSelector{
					MatchExpressions: []metav1.LabelSelectorRequirement{
						{Key: "app", Operator: metav1.LabelSelectorOpIn, Values: selected},
					},
				},
			}},
		)
	}
	put("everywhere", "", nil, "web", "early")
	put("canary", "", map[string]string{CanaryAnnotation: "true", BaseAnnotation: "everywhere"}, "early")
	put("moved", "shop", nil, "web")
	put("moved", "blog", nil, "web")
	put("off", "", map[string]string{DisabledAnnotation: "true"}, "web")
	put("deleted", "", nil, "web")
	index.Remove("deleted")
	for where, want := range map[[2]string]string{
		{"shop", "web"}: "[everywhere]", {"blog", "web"}: "[everywhere moved]", {"shop", "early"}: "[canary]",
		{"refit-system", "web"}: "[]",
	} {
		var got []string
		for _, entry := range index.Injecting(
			where[0], map[string]string{corev1.LabelMetadataName: where[0]}, podWith(t, "app="+where[1], ""),
		) {
			got = append(got, entry.Set.Name)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%v: got %v, want %s", where, got, want)
		}
	}
}
