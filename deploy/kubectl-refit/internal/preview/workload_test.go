package preview

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/templatediff"
	"refit.dev/shared/workload"
)

// heldEdit is an edit of a gated Deployment that is held on its way from a to b.
func heldEdit(t *testing.T, image string) workloadChange {
	t.Helper()
	template := func(image string) *corev1.PodTemplateSpec {
		return &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: image}}}}
	}
	diff, err := templatediff.Between(template("b"), template(image), templatediff.AnnotationRules{})
	if err != nil {
		t.Fatal(err)
	}
	rollout := &refit.InPlaceRollout{Spec: refit.InPlaceRolloutSpec{GateRef: &refit.GateReference{Name: "careful"}}}
	rollout.Status.StableRevision = "a"
	return workloadChange{
		to: workload.Of(
			&appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: new(int32(0)), Template: *template(image)}},
		),
		rollout: rollout,
		diff:    diff,
		kept:    map[string]*corev1.PodTemplateSpec{"a": template("a"), "b": template("b")},
	}
}

func TestARevertChangesOnlyThePodsThatLeftStable(t *testing.T) {
	revert := heldEdit(t, "a")
	for revision, want := range map[string]Effect{"": Unchanged, "a": Unchanged, "b": InPlace} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{refit.RevisionAnnotation: revision}}}
		if got, why := revert.of(pod); got != want {
			t.Errorf("a pod on %q: got %s: %s", revision, got, why)
		}
	}
	if notes := revert.notes(); len(notes) > 0 {
		t.Errorf("no Gate judges a revert, but got %q", notes)
	}
}

func TestWhatWouldHoldAnEditBackIsNoted(t *testing.T) {
	edit := heldEdit(t, "c")
	edit.rollout.Spec.Paused = true
	notes := strings.Join(edit.notes(), " ")
	if !strings.Contains(notes, "Gate careful") || !strings.Contains(notes, "paused") {
		t.Errorf("got %q", notes)
	}
}
