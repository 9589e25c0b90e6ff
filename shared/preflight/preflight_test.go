package preflight

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func request() Request {
	return Request{Namespace: "shop", Platform: "linux/amd64", Images: []Image{{Name: "a:1"}, {Name: "b:1"}}, Node: "one"}
}

func TestJudge(t *testing.T) {
	pulled := corev1.ContainerStatus{Name: "pull-0", ImageID: "sha256:1"}
	second := func(reason string) []corev1.ContainerStatus {
		return []corev1.ContainerStatus{
			pulled,
			{Name: "pull-1", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}},
		}
	}
	for name, c := range map[string]struct {
		status corev1.PodStatus
		age    time.Duration
		want   State
	}{
		"not started": {want: Pending},
		"one of two pulled": {
			status: corev1.PodStatus{ContainerStatuses: second("ContainerCreating")}, want: Pending,
		},
		"a bad tag": {
			status: corev1.PodStatus{ContainerStatuses: second("ImagePullBackOff")}, want: Failed,
		},
		"pulled, and cannot be run": {
			status: corev1.PodStatus{ContainerStatuses: second("CreateContainerError")}, want: Passed,
		},
		"a registry that never talks": {
			status: corev1.PodStatus{ContainerStatuses: second("ContainerCreating")}, age: time.Hour, want: Failed,
		},
		"a full node": {
			status: corev1.PodStatus{Phase: corev1.PodFailed, Reason: "OutOfpods"}, want: Skipped,
		},
	} {
		pod := request().Pod(metav1.OwnerReference{})
		pod.Status = c.status
		// Another webhook's container says nothing about our images.
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: "injected"})
		if got := Judge(pod, pod.CreationTimestamp.Add(c.age), time.Minute); got.State != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestPodsShareARequestOnlyIfTheyPullAlike(t *testing.T) {
	otherNode, otherPlatform, otherSecrets := request(), request(), request()
	otherNode.Node, otherPlatform.Platform, otherSecrets.Secrets = "two", "linux/arm64", []corev1.LocalObjectReference{
		{Name: "registry"},
	}
	name := request().Name("uid")
	if otherNode.Name("uid") != name || otherPlatform.Name("uid") == name || otherSecrets.Name("uid") == name {
		t.Error("only the platform and the secrets may tell these apart")
	}
}
