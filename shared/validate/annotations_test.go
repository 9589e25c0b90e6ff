package validate

import (
	"maps"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestInPlaceRolloutAnnotations(t *testing.T) {
	for key, want := range map[string]string{
		"refit.dev/paused":       "",
		"refit.dev/pod-selector": "",
		"example.com/pause":      "",
		"refit.dev/gate":         "set spec.gateRef",
		"refit.dev/pause":        "which has refit.dev/approve",
	} {
		got := ""
		if errs := InPlaceRolloutAnnotations(map[string]string{key: "true"}); len(errs) > 0 {
			got = errs[0].Detail
		}
		if (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s gives %q, want %q", key, got, want)
		}
	}
}

func TestOnlyUnchangedAnnotationsCountAsStored(t *testing.T) {
	old := &metav1.ObjectMeta{
		Annotations: map[string]string{"refit.dev/kept": "1", "refit.dev/changed": "1", "refit.dev/paused": "true"},
	}
	next := old.DeepCopy()
	next.Annotations["refit.dev/changed"] = "2"
	next.Annotations["refit.dev/added"] = ""
	stored := StoredAnnotationErrors(old, next, InPlaceRolloutAnnotations(next.Annotations))
	if got := slices.Sorted(maps.Keys(stored)); !slices.Equal(got, []string{"refit.dev/kept"}) {
		t.Errorf("got %v, want only refit.dev/kept", got)
	}
}
