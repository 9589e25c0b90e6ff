package podupdate

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// unavailableLabelPrefix lets other controllers declare a pod unavailable, whatever its status says.
const unavailableLabelPrefix = "unavailable-pod.kruise.io/"

// Active reports whether pod is running or will be.
func Active(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

// Available reports whether pod serves, and no rollout is about to stop it from doing so.
func Available(pod *corev1.Pod, records Records) bool {
	ready := Condition(pod, corev1.PodReady)
	if ready == nil || ready.Status != corev1.ConditionTrue || gateClosed(pod) || sharedGateClosed(pod) {
		return false
	}
	for key := range pod.Labels {
		if strings.HasPrefix(key, unavailableLabelPrefix) {
			return false
		}
	}
	for _, record := range records {
		if record.Stage(pod) != Done {
			return false
		}
	}
	return true
}

// ReadySince returns when a ready pod was last disturbed. A quick restart may never show in its
// conditions, so the containers' start times count too.
func ReadySince(pod *corev1.Pod) (since time.Time) {
	if ready := Condition(pod, corev1.PodReady); ready != nil {
		since = ready.LastTransitionTime.Time
	}
	for i := range pod.Status.ContainerStatuses {
		if running := pod.Status.ContainerStatuses[i].State.Running; running != nil && running.StartedAt.After(since) {
			since = running.StartedAt.Time
		}
	}
	return since
}

// Condition returns one of the pod's conditions, or nil.
func Condition(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if pod.Status.Conditions[i].Type == kind {
			return &pod.Status.Conditions[i]
		}
	}
	return nil
}

// ContainerStatus returns the status of a container or init container, or nil.
func ContainerStatus(pod *corev1.Pod, name string) *corev1.ContainerStatus {
	for _, statuses := range [...][]corev1.ContainerStatus{pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses} {
		for i := range statuses {
			if statuses[i].Name == name {
				return &statuses[i]
			}
		}
	}
	return nil
}

// Container returns a container or init container, or nil.
func Container(pod *corev1.Pod, name string) *corev1.Container {
	for _, containers := range [...][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range containers {
			if containers[i].Name == name {
				return &containers[i]
			}
		}
	}
	return nil
}

// Image returns the image in a container's spec, or "" if the pod has no such container.
func Image(pod *corev1.Pod, name string) string {
	if container := Container(pod, name); container != nil {
		return container.Image
	}
	return ""
}

// Replaceable reports whether pod would be replaced if it were evicted, with no work lost.
func Replaceable(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.Kind != "Node" &&
		(pod.Spec.RestartPolicy == "" || pod.Spec.RestartPolicy == corev1.RestartPolicyAlways)
}
