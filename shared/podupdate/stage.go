package podupdate

import (
	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podhealth"
)

// Stage is how far one pod's update has come. A larger value is an earlier stage, so the stage of a pod is the maximum
// over its containers.
type Stage int

// The stages of an update, last first.
const (
	// Done means that every changed container runs its new image and is ready.
	Done Stage = iota
	// Starting means that the old containers are gone and a new one is not ready.
	Starting
	// Restarting means that the spec has changed and the kubelet has not acted on it. The pod may
	// still report itself ready.
	Restarting
	// Draining means that the pod is leaving its Services, or waits for a hook.
	Draining
)

// Stage returns how far the update has come on pod. It is not Done while the rollout has another write to make.
func (r Record) Stage(pod *corev1.Pod) Stage {
	switch {
	case r.Draining:
		return Draining
	case r.Open():
		return max(Starting, r.Applied(pod))
	default:
		return r.Applied(pod)
	}
}

// Underway reports whether a container is still restarting for the update, or will be restarted by a later batch.
func (r Record) Underway(pod *corev1.Pod) bool {
	return (r.Batched && r.More) || r.Applied(pod) != Done
}

// Applied returns how far the kubelet has come with what has been written so far.
func (r Record) Applied(pod *corev1.Pod) Stage {
	// A resize that the kubelet has deferred does not count as under way, because the pod goes on serving as it was.
	if r.ResizeUnsent(pod) || (r.resizing(pod) && r.ResizePending(pod) == "") {
		return Restarting
	}
	stage := Done
	for _, before := range r.Containers {
		stage = max(stage, r.containerStage(pod, before.Name))
	}
	return stage
}

// containerStage returns the stage of one changed container, going by its container ID. The image in a pod's status is
// of no use: the runtime may report any name that it knows for an image, and two tags can share an image ID.
func (r Record) containerStage(pod *corev1.Pod, name string) Stage {
	before, status := r.Containers.Of(name), podhealth.ContainerStatus(pod, name)
	if status == nil || status.State.Running == nil {
		return Starting
	}
	if !r.seenByKubelet(pod) || !r.replaced(pod, before, status) {
		return Restarting
	}
	if !status.Ready {
		return Starting
	}
	return Done
}

// replaced reports whether the running container was started from the image in the spec. It uses RuntimeMetaAnnotation
// if that gives an answer, and otherwise infers one from the pod's status.
func (r Record) replaced(pod *corev1.Pod, before PreviousContainer, running *corev1.ContainerStatus) bool {
	image := Image(pod, running.Name)
	switch {
	case r.Batched && startedFrom(pod, running, image):
		return true
	case r.Batched && startedFrom(pod, running, before.Image):
		return false
	default:
		return before.succeededBy(running, image)
	}
}

// stillInStatus reports whether the pod's status still describes the container from before its image changed.
func (b PreviousContainer) stillInStatus(pod *corev1.Pod, name string) bool {
	status := podhealth.ContainerStatus(pod, name)
	return status != nil && status.ContainerID == b.ID && Image(pod, name) != b.Image
}

// seenByKubelet reports whether the kubelet has observed the update's generation. That alone does not mean that the
// update is done, since the kubelet reports a generation before it acts on it.
func (r Record) seenByKubelet(pod *corev1.Pod) bool {
	observed := pod.Status.ObservedGeneration
	// Kubelets before 1.34 report no generation. And if an admission webhook reverts the patch, the pod never reaches the
	// record's generation.
	return observed == 0 || observed >= min(r.Generation, pod.Generation)
}

// succeededBy reports whether the running container is one that the spec's image asks for.
func (b PreviousContainer) succeededBy(running *corev1.ContainerStatus, image string) bool {
	if image != b.Image || b.ID == "" {
		return running.ContainerID != b.ID
	}
	// The update was rolled back before the pod's status showed a restart. If the kubelet never saw the update, the old
	// container still runs, which is right. If it did, the first new container has the bad image, and only the second has
	// the old image again.
	return running.ContainerID == b.ID || running.ImageID == b.ImageID || running.RestartCount >= b.Restarts+2
}

// Stopped returns the ID of the container whose exit is not held against the update, or "" if every exit is.
//
// That is the container that the update stops. A resize stops none, unless the container's resizePolicy says so. If
// such a container exits, the likely cause is its new memory limit. The exception is a pod that was down before the
// update.
// https://kubernetes.io/docs/tasks/configure-pod-container/resize-container-resources/#container-resize-policies
func (r Record) Stopped(pod *corev1.Pod, name string) string {
	before := r.Containers.Of(name)
	resources, resized := r.Resources[name]
	keepsRunning := resized && Image(pod, name) == before.Image && !ResizeRestarts(Container(pod, name), resources)
	if keepsRunning && !r.AlreadyDown {
		return ""
	}
	return before.ID
}

// Exits returns the highest number of times that any changed container has exited since the update. The restart that
// the update itself caused is not counted.
func (r Record) Exits(pod *corev1.Pod) int32 {
	var most int32
	for _, before := range r.Containers {
		status := podhealth.ContainerStatus(pod, before.Name)
		stopped := r.Stopped(pod, before.Name)
		if status == nil || status.ContainerID == stopped {
			continue
		}
		exits := status.RestartCount - before.Restarts
		if stopped != "" {
			exits--
		}
		if status.State.Running == nil && status.ContainerID != "" {
			exits++
		}
		most = max(most, exits)
	}
	return most
}
