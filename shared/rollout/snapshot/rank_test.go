package snapshot

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestPodsThatWouldBeMissedLeastGoFirst(t *testing.T) {
	pod := func(phase corev1.PodPhase, readySince, created int64, restarts int32) *corev1.Pod {
		p := &corev1.Pod{Spec: corev1.PodSpec{NodeName: "node"}}
		p.CreationTimestamp = metav1.NewTime(time.Unix(created, 0))
		p.Status = corev1.PodStatus{Phase: phase, ContainerStatuses: []corev1.ContainerStatus{{RestartCount: restarts}}}
		if readySince > 0 {
			p.Status.Conditions = []corev1.PodCondition{
				{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Unix(readySince, 0)},
			}
		}
		return p
	}
	ordered := []*corev1.Pod{
		{Status: corev1.PodStatus{Phase: corev1.PodPending}},
		pod(corev1.PodPending, 0, 1, 0),
		pod(corev1.PodUnknown, 0, 1, 0),
		pod(corev1.PodRunning, 0, 1, 0),
		pod(corev1.PodRunning, 9, 1, 0),
		pod(corev1.PodRunning, 5, 1, 3),
		pod(corev1.PodRunning, 5, 2, 0),
		pod(corev1.PodRunning, 5, 1, 0),
	}
	for i := range len(ordered) - 1 {
		if first, second := RankOf(ordered[i]), RankOf(ordered[i+1]); first.Compare(&second) >= 0 {
			t.Errorf("pod %d does not come before pod %d", i, i+1)
		}
	}
}
