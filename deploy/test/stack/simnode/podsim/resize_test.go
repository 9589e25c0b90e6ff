package podsim_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"refit.dev/deploy/test/stack/simnode/podsim"
)

func TestAResizeWaitsForRoom(t *testing.T) {
	n := settled(t, specOf(app("a", "shop:1")))
	n.pod.Annotations = map[string]string{podsim.FreeCPUAnnotation: "1", podsim.NodeCPUAnnotation: "4"}
	request := func(cpu string) {
		n.edit(func(spec *corev1.PodSpec) {
			spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}
		})
	}
	expect := func(cpu int64, pending string) {
		t.Helper()
		n.elapse(10)
		got, reason := n.status().Resources.Requests.Cpu().Value(), condition(n.pod, corev1.PodResizePending).Reason
		if got != cpu || reason != pending {
			t.Errorf("the container has %d CPUs and the resize is %q; want %d and %q", got, reason, cpu, pending)
		}
	}
	request("1")
	expect(1, "")
	request("8")
	expect(1, corev1.PodReasonInfeasible)
	request("2")
	expect(1, corev1.PodReasonDeferred)

	// A restart meanwhile does not get round the shortage.
	n.setImage("shop:2")
	expect(1, corev1.PodReasonDeferred)
	delete(n.pod.Annotations, podsim.FreeCPUAnnotation)
	n.step()
	expect(2, "")
}
