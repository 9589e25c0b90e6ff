package sidecars

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

func launchOrdered(s *scenario) {
	manifest := s.example("launch-ordered")
	s.manifest = s.replace(manifest, "\nmetadata:\n", "\nmetadata:\n  namespace: "+s.namespace+"\n")
	s.kubectl(s.manifest, "apply", "--filename=-")
	var pod corev1.Pod
	s.eventually(func(ctx context.Context) error {
		pod = corev1.Pod{}
		s.must(s.user.Get(ctx, s.key("ordered"), &pod))
		return claim(ready(&pod), "the pod is not ready: %v", pod.Status.ContainerStatuses)
	})
	s.expectOrder([]corev1.Pod{pod}, shop, edge, "last")
}

func launchPriority(s *scenario) {
	s.deploy(s.example("launch-priority"))
	pods := s.appPods()
	s.must(
		claim(pods[0].Spec.Containers[0].Name == shop, "the sidecar is first in the pod, where it would start first anyway"),
	)
	s.expectOrder(pods, edge, shop)

	// A container needs its key in the launch barrier at every start, so this upgrade ends only if Refit restores the
	// barriers.
	for _, pod := range pods {
		s.kubectl("", "delete", "configmap", barrierOf(&pod), "--namespace", s.namespace, "--wait=false")
	}
	s.edit("proxy:1", "proxy:2")
	h := s.complete()
	s.must(h.AllRun(edge, "2"), h.Restarted(edge, 1), h.Restarted(shop, 0), h.SamePods())
}

func barrierOf(pod *corev1.Pod) string {
	for _, variable := range pod.Spec.Containers[0].Env {
		if variable.Name == "KRUISE_CONTAINER_BARRIER" {
			return variable.ValueFrom.ConfigMapKeyRef.Name
		}
	}
	return ""
}

// expectOrder checks that each container was seen ready while the next had not been started.
func (s *scenario) expectOrder(pods []corev1.Pod, containers ...string) {
	s.Helper()
	type turn struct {
		pod       types.UID
		container string
	}
	due := map[turn]bool{}
	for _, pod := range s.awaitTrail(pods) {
		for i, next := range containers[1:] {
			if statusOf(pod, next).ContainerID != "" {
				s.must(claim(due[turn{pod.UID, next}], "in pod %s, %s started before %s was ready", pod.Name, next, containers[i]))
			} else if statusOf(pod, containers[i]).Ready {
				due[turn{pod.UID, next}] = true
			}
		}
	}
}
