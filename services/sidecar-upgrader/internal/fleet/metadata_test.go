package fleet

import (
	"fmt"
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/sidecarset"
)

func TestARollbackPutsAnnotationsBackAsTheyWere(t *testing.T) {
	revision := func(name string, retained, overwritten, merged map[string]string) *sidecarset.Revision {
		return &sidecarset.Revision{
			Set:  "log",
			Name: name,
			Template: &sidecarset.Template{PatchPodMetadata: []kruise.PodMetadataPatch{
				{PatchPolicy: kruise.Retain, Annotations: retained},
				{PatchPolicy: kruise.Overwrite, Annotations: overwritten},
				{PatchPolicy: kruise.MergePatchJSON, Annotations: merged},
			}},
		}
	}
	stable := revision("stable", map[string]string{"level": "1", "chosen": "1"}, map[string]string{"dropped": "yes"}, nil)
	candidate := revision(
		"candidate",
		map[string]string{"level": "2", "chosen": "2"},
		map[string]string{"own": "set", "new": "set"},
		map[string]string{"json": `{"bad":true}`},
	)
	original := map[string]string{"level": "1", "chosen": "mine", "dropped": "yes", "own": "mine", "json": `{"a":1}`}
	pod := &corev1.Pod{}
	pod.Annotations = maps.Clone(original)
	move := func(from, to *sidecarset.Revision) {
		var change podupdate.Change
		if err := annotate(&change, pod, from, to); err != nil {
			t.Fatal(err)
		}
		maps.Copy(pod.Annotations, change.Annotations)
		for _, key := range change.RemoveAnnotations {
			delete(pod.Annotations, key)
		}
	}

	move(stable, candidate)
	shown := maps.Clone(pod.Annotations)
	delete(shown, undoPrefix+"log")
	if want := `map[chosen:mine json:{"a":1,"bad":true} level:2 new:set own:set]`; fmt.Sprint(shown) != want {
		t.Errorf("got %v, want %s", shown, want)
	}
	move(candidate, stable)
	if !maps.Equal(pod.Annotations, original) {
		t.Errorf("got %v", pod.Annotations)
	}
}
