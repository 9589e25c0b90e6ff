package lifecycle

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podupdate"
)

func TestAReadinessGateOpensOnAPodThatIsNotBeingUpdated(t *testing.T) {
	condition := func(status corev1.ConditionStatus) func(*corev1.Pod) {
		return func(pod *corev1.Pod) {
			pod.Status.Conditions = []corev1.PodCondition{{Type: podupdate.ReadinessGate, Status: status}}
		}
	}
	for name, c := range map[string]struct {
		edit  func(*corev1.Pod)
		opens bool
	}{
		"a new pod":         {func(*corev1.Pod) {}, true},
		"open already":      {condition(corev1.ConditionTrue), false},
		"no readiness gate": {func(pod *corev1.Pod) { pod.Spec.ReadinessGates = nil }, false},
		"being deleted":     {func(pod *corev1.Pod) { pod.DeletionTimestamp = &metav1.Time{} }, false},
		"closed, with damaged records": {func(pod *corev1.Pod) {
			condition(corev1.ConditionFalse)(pod)
			pod.Annotations = map[string]string{refit.UpdateStateAnnotation: "{"}
		}, true},
	} {
		pod := &corev1.Pod{}
		pod.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: podupdate.ReadinessGate}}
		c.edit(pod)
		changes := readinessGateChanges(pod, time.Unix(0, 0))
		opens := len(changes) == 1 && changes[0].Status == corev1.ConditionTrue
		if opens != c.opens || (!opens && len(changes) > 0) {
			t.Errorf("%s: got %+v", name, changes)
		}
	}
}
