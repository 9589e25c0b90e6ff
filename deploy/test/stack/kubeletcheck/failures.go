package kubeletcheck

import (
	corev1 "k8s.io/api/core/v1"
)

func failed(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodFailed }

func crashLoop(s *subject) {
	s.create(podOf(container(shop, "3-crash")))
	looping := s.until("the container is backing off", shopWaitsFor("CrashLoopBackOff"))
	is := statusOf(looping, shop)
	last := is.LastTerminationState.Terminated
	s.expect(is.RestartCount >= 1, "a restart before the first back-off")
	s.expect(last != nil && last.ExitCode == 1 && last.Reason == "Error", "the crash in lastState")
	s.expect(looping.Status.Phase == corev1.PodRunning && !s.ever(ready), "a pod that is Running and was never ready")

	s.setImage(shop, image(shop, "1"))
	s.until("a good image has ended the loop", replaced(looping, shop))
}

func missingCommand(s *subject) {
	pod := podOf(corev1.Container{Name: shop, Image: image(shop, "3"), Command: []string{"/nonexistent/program"}})
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	s.create(pod)
	is := statusOf(s.until("the pod has failed", failed), shop)
	end := is.State.Terminated
	s.expect(end != nil && end.Reason == "StartError" && end.ExitCode == 128, "StartError with exit code 128")
	s.expect(is.ImageID != "" && is.RestartCount == 0, "an imageID and no restart")
}

func badTag(s *subject) {
	pod := podOf(corev1.Container{Name: shop, Image: image(shop, "3-missing"), Command: []string{"/nonexistent/program"}})
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	s.create(pod)
	stuck := s.until("the pull is backing off", shopWaitsFor("ImagePullBackOff"))
	is := statusOf(stuck, shop)
	s.expect(s.ever(shopWaitsFor("ErrImagePull")), "ErrImagePull before the back-off")
	s.expect(
		stuck.Status.Phase == corev1.PodPending && is.ImageID == "" && is.ContainerID == "",
		"a Pending pod with no imageID and no container",
	)
}

func failedInit(s *subject) {
	pod := podOf(container(shop, "1"))
	pod.Spec.InitContainers = []corev1.Container{{Name: proxy, Image: image(proxy, "3-crash")}}
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	s.create(pod)
	after := s.until("the pod has failed", failed)
	end := statusOf(after, proxy).State.Terminated
	s.expect(end != nil && end.ExitCode == 1, "the init container's exit code")
	s.expect(
		!holds(after, corev1.PodInitialized) && shopWaitsFor("PodInitializing")(after),
		"an app container that never started",
	)
}
