package holdpolicy

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/shared/workload"
)

func TestOnlyADeletionThatTheLatestSpecDoesNotWantIsStale(t *testing.T) {
	for name, c := range map[string]struct {
		edit  func(*appsv1.StatefulSet, *corev1.Pod)
		stale bool
	}{
		"the template was reverted to the pod's": {func(*appsv1.StatefulSet, *corev1.Pod) {}, true},
		"the controller has seen the revert": {
			func(set *appsv1.StatefulSet, _ *corev1.Pod) { set.Status.ObservedGeneration = set.Generation }, false,
		},
		"the template is a new one": {
			func(set *appsv1.StatefulSet, _ *corev1.Pod) { set.Spec.Template.Spec.Hostname = "new" }, false,
		},
		"the pod has another revision": {func(_ *appsv1.StatefulSet, pod *corev1.Pod) { pod.Labels = nil }, false},
		"the workload was scaled down": {func(set *appsv1.StatefulSet, _ *corev1.Pod) { *set.Spec.Replicas = 2 }, false},
		"the pod has failed": {
			func(_ *appsv1.StatefulSet, pod *corev1.Pod) { pod.Status.Phase = corev1.PodFailed }, false,
		},
	} {
		set := &appsv1.StatefulSet{
			ObjectMeta: metav1.ObjectMeta{Name: "web", Generation: 3},
			Spec:       appsv1.StatefulSetSpec{Replicas: new(int32(3))},
			Status:     appsv1.StatefulSetStatus{ObservedGeneration: 2},
		}
		history := workload.History{{Hash: "web-stable", Template: set.Spec.Template.DeepCopy()}}
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Name:   "web-2",
			Labels: map[string]string{appsv1.ControllerRevisionHashLabelKey: "web-stable"},
		}}
		c.edit(set, pod)
		if got := IsStaleDeletion(workload.Of(set), history, pod, nil); got != c.stale {
			t.Errorf("%s: stale is %v", name, got)
		}
	}
}

func TestAnOrphanMayStillBeTakenOffALostNode(t *testing.T) {
	pod := &corev1.Pod{}
	if !IsOrphaned(pod) {
		t.Error("a running pod with no owner is not protected")
	}
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue}}
	if IsOrphaned(pod) {
		t.Error("a pod that is being evicted is protected")
	}
}
