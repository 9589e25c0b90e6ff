package podupdate

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// An agent's annotation may move an update on only by naming the hash of an image, and never past readiness.
func FuzzANodeAgentsAnnotation(f *testing.F) {
	hash := func(image string) string {
		return fmt.Sprint(kubeletHash([]byte(`{"image":"` + image + `","name":"app"}`)))
	}
	before, after := hash("app:1"), hash("app:2")
	for _, text := range []string{"", "null", "{", `{"containers":[null,{"hashes":null}]}`} {
		f.Add(text)
	}
	for _, plain := range []string{before, after, "0", "-1", "1e99"} {
		for _, id := range []string{"old", "new"} {
			f.Add(`{"containers":[{"name":"app","containerID":"` + id + `","hashes":{"plainHash":` + plain + `}}]}`)
		}
	}
	record := apply(podWith("app:1", 1, 1, running("old", "one", 0, true)), Record{}, "app:2")
	record.Batched = true
	f.Fuzz(func(t *testing.T, text string) {
		for _, status := range []corev1.ContainerStatus{
			running("old", "one", 0, true),
			running("new", "two", 1, true),
			running("new", "two", 1, false),
			stopped("new", 1),
		} {
			pod := podWith("app:2", 2, 2, status)
			unaided := record.Stage(pod)
			pod.Annotations = map[string]string{RuntimeMetaAnnotation: text}
			switch stage := record.Stage(pod); {
			case stage == Done && !status.Ready:
				t.Errorf("container %s is done, and not ready", status.ContainerID)
			case stage < unaided && !strings.Contains(text, after):
				t.Errorf("container %s went on to stage %d, with no word of the new image", status.ContainerID, stage)
			case stage > unaided && !strings.Contains(text, before):
				t.Errorf("container %s went back to stage %d, with no word of the old image", status.ContainerID, stage)
			}
		}
	})
}
