// Package preflight finds out whether images can be pulled before a serving pod is given them.
//
// The kubelet stops a container first and pulls its next image afterwards, so a mistyped tag is an
// outage. A pod that has the images and a command that does not exist pulls them, and runs nothing.
package preflight

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podhealth"
)

const nobody = 65534

// Image is an image and the policy that it is pulled by.
type Image struct {
	Name   string
	Policy corev1.PullPolicy
}

// Request is one pull to try.
type Request struct {
	// These decide whether a pull works, so pods that agree on them share one request.
	Namespace string
	Platform  string
	Images    []Image
	Secrets   []corev1.LocalObjectReference

	// These are taken from the first pod that needs the request.
	Node           string
	ServiceAccount string
	// PerNode is set if the request is also there to leave the images on Node, so no other node shares it.
	PerNode bool
}

// Name names the request's pod, for the rollout with this UID.
func (r Request) Name(owner types.UID) string {
	place := r.Platform
	if r.PerNode {
		place = r.Node
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %s %v %v", owner, r.Namespace, place, r.Images, r.Secrets))
	return fmt.Sprintf("refit-preflight-%x", sum[:8])
}

// Pod returns the pod that tries the request. It passes the restricted Pod Security profile.
func (r Request) Pod(owner metav1.OwnerReference) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       r.Namespace,
			Name:            r.Name(owner.UID),
			OwnerReferences: []metav1.OwnerReference{owner},
			// The third label keeps the commonest other injector away.
			Labels: map[string]string{
				refit.PreflightLabel:      "true",
				refit.OwnerLabel:          string(owner.UID),
				"sidecar.istio.io/inject": "false",
			},
		},
		Spec: corev1.PodSpec{
			NodeName:                      r.Node,
			ServiceAccountName:            r.ServiceAccount,
			ImagePullSecrets:              r.Secrets,
			RestartPolicy:                 corev1.RestartPolicyNever,
			AutomountServiceAccountToken:  new(false),
			EnableServiceLinks:            new(false),
			TerminationGracePeriodSeconds: new(int64(0)),
			Tolerations:                   []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot: new(
					true,
				),
				RunAsUser:      new(int64(nobody)),
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
		},
	}
	for i, image := range r.Images {
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{
			Name: "pull-" + strconv.Itoa(
				i,
			),
			Image:           image.Name,
			ImagePullPolicy: image.Policy,
			Command:         []string{"/nonexistent/refit-preflight"},
			// A quota refuses a pod that gives none of these.
			Resources: corev1.ResourceRequirements{
				Requests: corev1.ResourceList{
					corev1.ResourceCPU:    resource.MustParse("1m"),
					corev1.ResourceMemory: resource.MustParse("1Mi"),
				},
				Limits: corev1.ResourceList{
					corev1.ResourceCPU:    resource.MustParse("100m"),
					corev1.ResourceMemory: resource.MustParse("64Mi"),
				},
			},
			SecurityContext: &corev1.SecurityContext{
				AllowPrivilegeEscalation: new(
					false,
				),
				ReadOnlyRootFilesystem: new(true),
				Capabilities:           &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			},
		})
	}
	return pod
}

// State is how a request stands.
type State int

// The states of a request.
const (
	Pending State = iota
	Passed
	// Failed may yet pass: the kubelet keeps trying for as long as the pod exists.
	Failed
	// Skipped could not be tried, and the rollout goes on without it.
	Skipped
	// Lapsed passed too long ago to vouch for the images, though it will have left them on its node.
	Lapsed
)

// Result is a request's state, and if it failed or was skipped, why.
type Result struct {
	State   State
	Message string
}

// Judge reads a request's result off its pod. A pull that takes longer than patience has failed.
func Judge(pod *corev1.Pod, now time.Time, patience time.Duration) Result {
	if pod.DeletionTimestamp != nil {
		return Result{}
	}
	result, see := Result{State: Passed}, fmt.Sprintf("; see pod %s/%s", pod.Namespace, pod.Name)
	for _, container := range pod.Spec.Containers {
		switch state := pullState(podhealth.ContainerStatus(pod, container.Name)); {
		case !strings.HasPrefix(container.Name, "pull-"), state == Passed:
		case state == Failed:
			return Result{Failed, "image " + container.Image + " cannot be pulled" + see}
		case pod.Status.Phase == corev1.PodFailed:
			return Result{Skipped, "its node would not run it (" + pod.Status.Reason + ")"}
		case now.Sub(pod.CreationTimestamp.Time) >= patience:
			return Result{Failed, fmt.Sprintf("image %s was not pulled within %s%s", container.Image, patience, see)}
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
	// The kubelet gets as far as these only with the image in hand.
	case "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
		return Passed
	default:
		return Pending
	}
}
