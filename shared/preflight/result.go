package preflight

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podhealth"
)

// State is how far a request has come.
type State int

// The states of a request.
const (
	Pending State = iota
	Passed
	// Failed can still become Passed, since the kubelet retries the pull for as long as the pod exists.
	Failed
	// Skipped means that the pull could not be tried. The rollout goes on without it.
	Skipped
	// Lapsed means that the pull passed too long ago to show that the registry still has the images. They should still
	// be on the node.
	Lapsed
)

// Result is a request's state, and if it failed or was skipped, why.
type Result struct {
	State   State
	Message string
}

// Judge returns a request's result from the status of its preflight pod. A pull that takes longer than timeout has
// failed.
func Judge(pod *corev1.Pod, now time.Time, timeout time.Duration) Result {
	if pod.DeletionTimestamp != nil {
		return Result{}
	}
	result := Result{State: Passed}
	see := fmt.Sprintf("; see pod %s/%s", pod.Namespace, pod.Name)
	for _, container := range pod.Spec.Containers {
		state := pullState(podhealth.ContainerStatus(pod, container.Name))
		injected := !strings.HasPrefix(container.Name, "pull-")
		if injected || state == Passed {
			continue
		}
		switch {
		case state == Failed:
			return Result{Failed, "image " + container.Image + " cannot be pulled" + see}
		case pod.Status.Phase == corev1.PodFailed:
			return Result{Skipped, "its node would not run it (" + pod.Status.Reason + ")"}
		case now.Sub(pod.CreationTimestamp.Time) >= timeout:
			return Result{Failed, fmt.Sprintf("image %s was not pulled within %s%s", container.Image, timeout, see)}
		default:
			result = Result{}
		}
	}
	return result
}

func pullState(status *corev1.ContainerStatus) State {
	switch {
	case status == nil:
		return Pending
	case status.ImageID != "":
		return Passed
	case status.State.Waiting == nil:
		return Pending
	}
	switch status.State.Waiting.Reason {
	case "ErrImagePull",
		"ImagePullBackOff",
		"InvalidImageName",
		"ErrImageNeverPull",
		"RegistryUnavailable",
		"SignatureValidationFailed":
		return Failed
	// The kubelet reports these only after it has pulled the image.
	case "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
		return Passed
	default:
		return Pending
	}
}
