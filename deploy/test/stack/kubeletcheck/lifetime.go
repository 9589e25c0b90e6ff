package kubeletcheck

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func resources(cpu, memory string) corev1.ResourceRequirements {
	list := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse(cpu),
		corev1.ResourceMemory: resource.MustParse(memory),
	}
	return corev1.ResourceRequirements{Requests: list, Limits: list}
}

func resize(s *subject) {
	pod := podOf(container(shop, "1"))
	pod.Spec.Containers[0].Resources = resources("100m", "64Mi")
	before := s.launch(pod)

	const larger = `{"cpu":"200m","memory":"128Mi"}`
	s.patch(
		fmt.Sprintf(`{"spec":{"containers":[{"name":%q,"resources":{"requests":%s,"limits":%[2]s}}]}}`, shop, larger),
		"resize",
	)
	s.until("status has the new resources", func(pod *corev1.Pod) bool {
		return equality.Semantic.DeepEqual(statusOf(pod, shop).Resources, new(resources("200m", "128Mi"))) &&
			!holds(pod, corev1.PodResizeInProgress)
	})
	after := s.settle()
	s.expectRestarts(before, after, shop, 0)
	s.expect(ready(after), "the pod still ready")
}

func deletion(s *subject) {
	s.launch(podOf(container(shop, "1")))
	if err := s.pods.Delete(s.Context(), s.name, metav1.DeleteOptions{}); err != nil {
		s.Fatal(err)
	}
	last := s.until("the pod is gone", func(*corev1.Pod) bool { return s.gone })
	s.expect(last.Status.Phase == corev1.PodSucceeded && !ready(last), "a final status before the pod goes")
}
