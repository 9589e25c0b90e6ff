package rollout

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podupdate"
)

// lowerMemory makes every revision a resize, which leaves the image as it is.
type lowerMemory struct{ imagePerRevision }

func (lowerMemory) Change(PodInfo, string, time.Time) (podupdate.Change, error) {
	limits := corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Mi")}
	return podupdate.Change{Resources: map[string]corev1.ResourceRequirements{"app": {Limits: limits}}}, nil
}

func TestAKillForMemoryAfterAResizeCountsAgainstTheCandidate(t *testing.T) {
	for policy, want := range map[corev1.ResourceResizeRestartPolicy]int32{
		corev1.NotRequired: 1,
		// Here the resize itself stops the first container.
		corev1.RestartContainer: 0,
	} {
		f := newFleet(t, 1)
		container := &f.pod(0).Spec.Containers[0]
		container.ResizePolicy = []corev1.ContainerResizePolicy{{ResourceName: corev1.ResourceMemory, RestartPolicy: policy}}
		f.input.Changes = lowerMemory{}
		f.input.Desired, f.input.Gate = "b", &refit.GateReference{Name: "gate"}
		f.expect("a", "AwaitingVerdict")
		f.hear(refit.ActionAllow, 1)
		container.Resources = f.decide().Writes[0].Write.Change.Resources["app"]
		f.input.Pods[0].Revision = "b"

		f.cluster.Now = f.cluster.Now.Add(time.Second)
		status := &f.pod(0).Status.ContainerStatuses[0]
		status.Resources = &container.Resources
		status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
			ContainerID: status.ContainerID,
			Reason:      "OOMKilled",
			FinishedAt:  metav1.NewTime(f.cluster.Now),
		}
		f.restart(0, true)
		if got := f.decide().Progress.Health.Candidate; got.OOMKilled != want || got.Crashing != 0 {
			t.Errorf("%s: got %+v", policy, got)
		}
		f.restart(0, true)
		if got := f.decide().Progress.Health.Candidate; got.Crashing != want {
			t.Errorf("%s, after a second exit: got %+v", policy, got)
		}
	}
}
