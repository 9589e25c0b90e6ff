package kubeletcheck

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
)

func readinessGate(s *subject) {
	const gate = "example.com/gate"
	set := func(status corev1.ConditionStatus) {
		s.patch(fmt.Sprintf(`{"status":{"conditions":[{"type":%q,"status":%q,"reason":"Mine"}]}}`, gate, status), "status")
	}
	pod := podOf(container(shop, "1"))
	pod.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: gate}}
	s.create(pod)
	before := s.until("the containers are ready", func(pod *corev1.Pod) bool { return holds(pod, corev1.ContainersReady) })
	s.expect(
		!ready(before) && conditionOf(before, corev1.PodReady).Reason == "ReadinessGatesNotReady",
		"a missing condition to keep the pod unready",
	)

	set(corev1.ConditionTrue)
	s.until("the open gate makes the pod ready", ready)
	s.setImage(shop, image(shop, "3"))
	after := s.until("the new container is ready", replaced(before, shop))
	s.expect(conditionOf(after, gate).Reason == "Mine", "the condition left as its owner wrote it")

	set(corev1.ConditionFalse)
	drained := s.until("the closed gate makes the pod unready", func(pod *corev1.Pod) bool { return !ready(pod) })
	s.expect(holds(drained, corev1.ContainersReady), "the containers still ready")
}

// readinessProbe uses shop's delay as the time in which proxy would have become ready if it could.
func readinessProbe(s *subject) {
	const delay = 3
	pod := podOf(container(proxy, "3-unready"), container(shop, "1"))
	pod.Spec.Containers[1].ReadinessProbe.InitialDelaySeconds = delay
	s.create(pod)
	after := s.until("the healthy container is ready", func(pod *corev1.Pod) bool { return statusOf(pod, shop).Ready })
	s.expect(
		time.Since(statusOf(after, shop).State.Running.StartedAt.Time) >= delay*time.Second,
		"no readiness before the initial delay",
	)

	is := statusOf(after, proxy)
	s.expect(
		is.State.Running != nil && !is.Ready && is.RestartCount == 0,
		"a container that fails its probe left running and unready",
	)
	s.expect(
		!s.ever(ready) && conditionOf(after, corev1.PodReady).Reason == "ContainersNotReady",
		"a pod that was never ready",
	)
}
