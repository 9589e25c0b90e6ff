package fleet

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/rollout"
	"refit.dev/shared/sidecarset"
)

func hotSetWith(image string) *kruise.SidecarSet {
	set := setWith(image)
	set.Spec.Containers[0].UpgradeStrategy = kruise.UpgradeStrategy{
		UpgradeType:          kruise.HotUpgrade,
		HotUpgradeEmptyImage: "empty",
	}
	set.Spec.PatchPodMetadata = []kruise.PodMetadataPatch{
		{Annotations: map[string]string{"merged": `{"image": "` + image + `"}`}, PatchPolicy: "MergePatchJson"},
	}
	return set
}

// hotFleet has two pods whose second slots serve the revision before the latest.
func hotFleet(t *testing.T) Snapshot {
	t.Helper()
	snapshot := Snapshot{Set: hotSetWith("v2"), Latest: "v2"}
	for _, name := range []string{"v1", "v2"} {
		data, err := sidecarset.TemplateOf(&hotSetWith(name).Spec).Encode()
		if err != nil {
			t.Fatal(err)
		}
		snapshot.Revisions = append(
			snapshot.Revisions,
			appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: runtime.RawExtension{Raw: data}},
		)
		pod := podFrom(t, hotSetWith("v1"), "v1")
		injected := pod.Spec.Containers[0].Env
		pod.Spec.Containers = []corev1.Container{
			{Name: "log-1", Image: "empty", Env: injected},
			{Name: "log-2", Image: "v1", Env: injected},
			{Name: "app", Image: "app"},
		}
		maps.Copy(pod.Annotations, sidecarset.Versions("log-2", 2, "log-1", 0))
		snapshot.Pods = append(snapshot.Pods, pod)
	}
	return snapshot
}

func TestAPodWhoseServingSlotCannotBeToldIsLeftAlone(t *testing.T) {
	snapshot, key := hotFleet(t), sidecarset.VersionAnnotation("log-2")
	snapshot.Pods[0].Annotations[key] = "two"
	input, _, err := Input(snapshot)
	if err != nil {
		t.Fatal(err)
	}
	if obstacle := input.Changes.Obstacle(input.Pods[0], "v2"); !strings.Contains(obstacle, key) {
		t.Errorf("the obstacle is %q", obstacle)
	}
}

// Whatever one annotation says, its pod gets the SidecarSet's images in its containers or nothing,
// and the next pod is upgraded as ever.
func FuzzAPodsAnnotations(f *testing.F) {
	keys := []string{
		sidecarset.HashAnnotation,
		sidecarset.HashWithoutImageAnnotation,
		sidecarset.InjectedListAnnotation,
		sidecarset.WorkingAnnotation,
		sidecarset.UpdateStateAnnotation,
		sidecarset.VersionAnnotation("log-1"),
		sidecarset.VersionAnnotation("log-2"),
		refit.UpdateStateAnnotation,
		"undo.refit.dev/log",
		"resources.refit.dev/log",
		"merged",
	}
	for key := range keys {
		for _, seed := range []string{
			``, `null`, `7`, `{"log": null}`, `{"log": "app"}`, `{"log": {"hash": "h", "sidecarList": ["app"]}}`,
		} {
			f.Add(uint8(key), seed)
		}
	}
	f.Fuzz(func(t *testing.T, key uint8, value string) {
		snapshot := hotFleet(t)
		snapshot.Pods[0].Annotations[keys[int(key)%len(keys)]] = value
		input, _, err := Input(snapshot)
		if err != nil || len(input.Pods) != 2 {
			t.Fatalf("got %d members, and %v", len(input.Pods), err)
		}
		for container, image := range imagesFor(t, input, 0) {
			if !slices.Contains([]string{"log-1", "log-2"}, container) || image != "v2" {
				t.Errorf("it gets %s in %s", image, container)
			}
		}
		if images := imagesFor(t, input, 1); images["log-1"] != "v2" {
			t.Errorf("the other pod gets %v", images)
		}
	})
}

func imagesFor(t *testing.T, input rollout.Input, pod int) map[string]string {
	t.Helper()
	if input.Changes.Obstacle(input.Pods[pod], "v2") != "" {
		return nil
	}
	change, err := input.Changes.Change(input.Pods[pod], "v2", time.Time{})
	if err != nil {
		t.Fatalf("pod %d fails the whole pass: %v", pod, err)
	}
	return change.Images
}
