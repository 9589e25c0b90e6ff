package kubeletcheck

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/deploy/test/stack/simnode"
)

func newImage(s *subject) {
	before := s.launch(podOf(container(shop, "1"), slowToStop(container(proxy, "1"))))
	was := statusOf(before, proxy)
	s.expect(before.Status.ContainerStatuses[0].Name == proxy, "statuses in the order of their names, not of the spec")

	early := s.until("the change is observed", observed(s.setImage(proxy, image(proxy, "3"))))
	s.expectRestarts(before, early, proxy, 0)
	s.expect(
		statusOf(early, proxy).State.Running != nil && ready(early),
		"the old container running and ready when the generation is first observed",
	)

	after := s.until("the new container is ready", replaced(before, proxy))
	is := statusOf(after, proxy)
	s.expectRestarts(before, after, proxy, 1)
	s.expectRestarts(before, after, shop, 0)
	s.expect(after.Status.PodIP != "" && after.Status.PodIP == before.Status.PodIP, "the pod to keep its IP")
	s.expect(is.Image == image(proxy, "3") && is.ImageID != was.ImageID, "the new image and a new imageID in status")
	last := is.LastTerminationState.Terminated
	s.expect(
		last != nil && last.ContainerID == was.ContainerID && last.ExitCode == 0,
		"the old container's clean exit in lastState",
	)
}

func anotherTag(s *subject) {
	before := s.launch(podOf(container(shop, "2")))
	s.setImage(shop, image(shop, "2-alias"))
	after := s.until("the new container is ready", replaced(before, shop))
	is := statusOf(after, shop)
	s.expectRestarts(before, after, shop, 1)
	s.expect(is.ImageID == statusOf(before, shop).ImageID, "the same imageID")
	s.expect(is.Image == image(shop, "2") || is.Image == image(shop, "2-alias"), "one of the image's tags in status")
}

func unpullableImage(s *subject) {
	before := s.launch(podOf(container(shop, "1")))
	was := statusOf(before, shop)

	s.setImage(shop, image(shop, "2-missing"))
	down := s.until("the pull has failed", pullFailed)
	is := statusOf(down, shop)
	s.expect(!ready(down) && down.Status.Phase == corev1.PodRunning, "a pod that is Running but not ready")
	s.expect(is.LastTerminationState.Terminated != nil, "the old container stopped")
	s.expect(is.ImageID == was.ImageID && is.Image == was.Image, "the old image still in status")
	s.expectRestarts(before, down, shop, 0)

	s.setImage(shop, image(shop, "1"))
	after := s.until("the old image is back", replaced(before, shop))
	s.expectRestarts(before, after, shop, 1)
}

// pullFailed accepts a failed pull or the back-off after it, because a kubelet may report only the second.
func pullFailed(pod *corev1.Pod) bool {
	return shopWaitsFor("ErrImagePull")(pod) || shopWaitsFor("ImagePullBackOff")(pod)
}

func nativeSidecar(s *subject) {
	pod := podOf(container(shop, "1"))
	pod.Spec.InitContainers = []corev1.Container{container(proxy, "1")}
	pod.Spec.InitContainers[0].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	before := s.launch(pod)

	s.patch(fmt.Sprintf(`{"spec":{"initContainers":[{"name":%q,"image":%q}]}}`, proxy, image(proxy, "3")))
	after := s.until("the new sidecar is ready", replaced(before, proxy))
	s.expectRestarts(before, after, proxy, 1)
	s.expectRestarts(before, after, shop, 0)
	s.expect(
		len(after.Status.InitContainerStatuses) == 1 && len(after.Status.ContainerStatuses) == 1,
		"the sidecar under initContainerStatuses",
	)
	s.expect(holds(after, corev1.PodInitialized), "the pod still initialized")
}

func respelling(s *subject) {
	pod := podOf(container(shop, "1"))
	pod.Annotations = map[string]string{"colour": "red"}
	pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "COLOUR", ValueFrom: &corev1.EnvVarSource{
		FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['colour']"},
	}}}
	before := s.launch(pod)
	id := statusOf(before, shop).ImageID
	digest, pinned := strings.CutPrefix(id, repository(shop)+"@")
	if !pinned || !strings.HasPrefix(digest, "sha256:") {
		s.Fatalf("a pulled image's ID is %q; want repository@sha256:…", id)
	}

	s.patch(`{"metadata":{"annotations":{"colour":"amber"}}}`)
	s.expectRestarts(before, s.settle(), shop, 0)
	s.expectColour(before, "red")

	for _, step := range []struct{ colour, spelling string }{
		{"green", image(shop, "1") + "@" + digest},
		{"blue", repository(shop) + "@" + digest},
	} {
		s.patch(
			fmt.Sprintf(`{"metadata":{"annotations":{"colour":%q}},"spec":{"containers":[{"name":%q,"image":%q}]}}`,
				step.colour, shop, step.spelling),
		)
		s.until("the container has restarted as "+step.spelling, replaced(before, shop))
		after := s.settle()
		s.expectRestarts(before, after, shop, 1)
		s.expect(statusOf(after, shop).ImageID == id, "the same imageID")
		s.expectColour(after, step.colour)
		before = after
	}
}

// expectColour asks the program for its variable. Only a real node has a program to ask.
func (s *subject) expectColour(pod *corev1.Pod, want string) {
	s.Helper()
	node, err := s.client.CoreV1().Nodes().Get(s.Context(), pod.Spec.NodeName, metav1.GetOptions{})
	if err != nil {
		s.Fatal(err)
	}
	if node.Labels[simnode.Label] == "true" {
		return
	}
	got, err := s.pods.ProxyGet("http", pod.Name, "8080", "/env/COLOUR", nil).DoRaw(s.Context())
	if err != nil || string(got) != want {
		s.Errorf("COLOUR is %q, %v; want %q", got, err, want)
	}
}

// earlyRevert changes shop and changes it back while the kubelet is busy with proxy.
func earlyRevert(s *subject) {
	before := s.launch(podOf(container(shop, "1"), slowToStop(container(proxy, "1"))))
	s.until("the kubelet is busy", observed(s.setImage(proxy, image(proxy, "3"))))
	s.setImage(shop, image(shop, "3"))
	s.until("the revert is observed", observed(s.setImage(shop, image(shop, "1"))))
	after := s.settle()
	s.expectRestarts(before, after, shop, 0)
	s.expect(statusOf(after, shop).Ready, "the old container still ready")
}

// lateRevert shows that seeing the old container on the old image does not mean that a revert came in time. That is
// known only once the kubelet has observed the revert's generation.
func lateRevert(s *subject) {
	before := s.launch(podOf(slowToStop(container(shop, "1"))))
	s.until("the kubelet has begun", observed(s.setImage(shop, image(shop, "3"))))
	reverted := s.setImage(shop, image(shop, "1"))
	s.expectRestarts(before, reverted, shop, 0)

	seen := s.until("the revert is observed", observed(reverted))
	s.expectRestarts(before, seen, shop, 1)
	s.expect(statusOf(seen, shop).Image == image(shop, "3"), "the withdrawn image to have been started all the same")
	after := s.until("the old image is back", replaced(seen, shop))
	s.expectRestarts(before, after, shop, 2)
}
