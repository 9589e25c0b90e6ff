package kubeletcheck

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// requiredKey checks the behaviour that launch order depends on: a missing ConfigMap key blocks its container at
// every start, and blocks no other container.
func requiredKey(s *subject) {
	barrier := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "barrier"}}
	from := func(key string, optional bool) []corev1.EnvVar {
		return []corev1.EnvVar{
			{Name: "BARRIER", ValueFrom: &corev1.EnvVarSource{ConfigMapKeyRef: &corev1.ConfigMapKeySelector{
				LocalObjectReference: corev1.LocalObjectReference{Name: barrier.Name}, Key: key, Optional: &optional,
			}}},
		}
	}
	pod := podOf(container(shop, "1"), container(proxy, "1"))
	pod.Spec.Containers[0].Env, pod.Spec.Containers[1].Env = from("open", false), from("never", true)
	s.create(pod)
	s.until("the ConfigMap is missed", shopLacks(`configmap "barrier" not found`))
	held := s.until("the container with an optional key is ready", func(pod *corev1.Pod) bool {
		return statusOf(pod, proxy).Ready
	})
	s.expect(
		held.Status.Phase == corev1.PodPending && statusOf(held, shop).ContainerID == "",
		"a Pending pod, and no container yet",
	)

	configMaps := s.client.CoreV1().ConfigMaps(held.Namespace)
	must := func(_ *corev1.ConfigMap, err error) {
		s.Helper()
		if err != nil {
			s.Fatal(err)
		}
	}
	must(configMaps.Create(s.Context(), barrier, metav1.CreateOptions{}))
	s.until("the key is missed", shopLacks("couldn't find key open"))
	barrier.Data = map[string]string{"open": "true"}
	must(configMaps.Update(s.Context(), barrier, metav1.UpdateOptions{}))
	before := s.until("the key lets the container start", ready)
	s.expect(statusOf(before, shop).RestartCount == 0, "the waiting not counted as restarts")

	must(nil, configMaps.Delete(s.Context(), barrier.Name, metav1.DeleteOptions{}))
	s.expect(ready(s.settle()), "a running container not to mind the deletion")
	s.setImage(shop, image(shop, "3"))
	down := s.until("the restart is held", shopLacks(`configmap "barrier" not found`))
	s.expect(
		!ready(down) && statusOf(down, shop).LastTerminationState.Terminated != nil,
		"the old container stopped all the same",
	)
	must(configMaps.Create(s.Context(), barrier, metav1.CreateOptions{}))
	s.expectRestarts(before, s.until("the restart goes on", replaced(before, shop)), shop, 1)
}

func shopLacks(what string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		return shopWaitsFor("CreateContainerConfigError")(pod) &&
			strings.Contains(statusOf(pod, shop).State.Waiting.Message, what)
	}
}
