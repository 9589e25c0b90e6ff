package launch

import (
	"math"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/launchorder"
	"refit.dev/shared/podhealth"
)

// keys returns the keys that the pod's barrier should have, given the stored ones, and whether those let every
// container start. Keys are never removed, so a container that restarts does not wait again. If the barrier was
// deleted, the containers' statuses show how far the pod had come.
func keys(pod *corev1.Pod, stored map[string]string) (wanted map[string]string, complete bool) {
	var priorities []int
	// next is the highest priority with a container that is not up. reached is the lowest that has been allowed to
	// start.
	next, reached := math.MinInt, math.MaxInt
	for i := range pod.Spec.Containers {
		wait, waits := launchorder.WaitOf(&pod.Spec.Containers[i])
		if !waits {
			continue
		}
		priorities = append(priorities, wait.Priority)
		status := podhealth.ContainerStatus(pod, pod.Spec.Containers[i].Name)
		if !up(status) {
			next = max(next, wait.Priority)
		}
		if _, open := stored[launchorder.Key(wait.Priority)]; open || hasRun(status) {
			reached = min(reached, wait.Priority)
		}
	}

	wanted, complete = map[string]string{}, true
	for _, priority := range priorities {
		if priority >= min(next, reached) || pod.Annotations[launchorder.CompletedAnnotation] == "true" {
			wanted[launchorder.Key(priority)] = "true"
		} else {
			complete = false
		}
	}
	return wanted, complete
}

// up reports whether a container is ready or has completed. A completed one, as in a Job, will never be ready.
func up(status *corev1.ContainerStatus) bool {
	return status != nil && (status.Ready || (status.State.Terminated != nil && status.State.Terminated.ExitCode == 0))
}

func hasRun(status *corev1.ContainerStatus) bool {
	return status != nil && (status.ContainerID != "" || status.RestartCount > 0)
}
