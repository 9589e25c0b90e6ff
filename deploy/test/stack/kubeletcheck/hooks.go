package kubeletcheck

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// postStart checks the behaviour that a hot upgrade depends on: a container with no probe is not ready until its
// postStart hook returns, and is never ready if it exits meanwhile.
func postStart(s *subject) {
	const seconds = 3
	hooked := corev1.Container{Name: shop, Image: image(shop, "1"), Lifecycle: &corev1.Lifecycle{
		PostStart: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: seconds}},
	}}
	before := s.launch(podOf(hooked))

	changed := time.Now()
	s.setImage(shop, image(shop, "3"))
	after := s.until("the new container is ready", replaced(before, shop))
	s.expect(time.Since(changed) >= seconds*time.Second, "no readiness before the hook returns")

	s.setImage(shop, image(shop, "3-crash"))
	s.until("the next container has crashed", func(pod *corev1.Pod) bool {
		is := statusOf(pod, shop)
		s.expect(
			!is.Ready || is.ContainerID == statusOf(after, shop).ContainerID,
			"no readiness for a container that dies during its hook",
		)
		return is.RestartCount >= statusOf(after, shop).RestartCount+2
	})
}
