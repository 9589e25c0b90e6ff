package launch

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/launchorder"
)

func TestKeysOpenInTurnAndNeverClose(t *testing.T) {
	var (
		waiting = corev1.ContainerStatus{}
		ready   = corev1.ContainerStatus{Ready: true, ContainerID: "id"}
		started = corev1.ContainerStatus{ContainerID: "id"}
		done    = corev1.ContainerStatus{
			ContainerID: "id",
			State:       corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}},
		}
		failed = corev1.ContainerStatus{
			ContainerID: "id",
			State:       corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}},
		}
	)
	priorities := []int{5, 5, 0, -1}
	for reason, test := range map[string]struct {
		statuses  []corev1.ContainerStatus
		stored    map[string]string
		completed string
		want      string
	}{
		"a pod with no status lets the first through": {want: "[p_5] false"},
		"all of one priority must be ready": {
			statuses: []corev1.ContainerStatus{ready, started}, want: "[p_5] false",
		},
		"then the next goes": {
			statuses: []corev1.ContainerStatus{ready, ready, waiting}, want: "[p_0 p_5] false",
		},
		"the last need not be ready": {
			statuses: []corev1.ContainerStatus{ready, ready, ready}, want: "[p_-1 p_0 p_5] true",
		},
		"finishing counts as being ready": {
			statuses: []corev1.ContainerStatus{done, ready}, want: "[p_0 p_5] false",
		},
		"failing does not": {
			statuses: []corev1.ContainerStatus{failed, ready}, want: "[p_5] false",
		},
		"a key stays when an earlier one fails": {
			statuses: []corev1.ContainerStatus{failed, ready}, stored: map[string]string{"p_0": "true"},
			want: "[p_0 p_5] false",
		},
		"a lost barrier lets back what has run": {
			statuses: []corev1.ContainerStatus{failed, ready, failed}, want: "[p_0 p_5] false",
		},
		"and everything once the launch is over": {completed: "true", want: "[p_-1 p_0 p_5] true"},
	} {
		var pod corev1.Pod
		pod.Annotations = map[string]string{launchorder.CompletedAnnotation: test.completed}
		for i, priority := range priorities {
			pod.Spec.Containers = append(
				pod.Spec.Containers,
				corev1.Container{
					Name: fmt.Sprint(i),
					Env:  []corev1.EnvVar{launchorder.Wait{Barrier: "pod-barrier", Priority: priority}.Env()},
				},
			)
		}
		for i, status := range test.statuses {
			status.Name = fmt.Sprint(i)
			pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, status)
		}
		wanted, complete := keys(&pod, test.stored)
		if got := fmt.Sprint(slices.Sorted(maps.Keys(wanted)), complete); got != test.want {
			t.Errorf("%s: got %s, not %s", reason, got, test.want)
		}
	}
}
