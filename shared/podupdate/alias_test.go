package podupdate

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

func TestImageAlias(t *testing.T) {
	for name, c := range map[string]struct{ image, imageID, want string }{
		"a tag":                      {"app:1", "docker.io/library/app@sha256:a", "app:1@sha256:a"},
		"Docker's form of ID":        {"app:1", "docker-pullable://app@sha256:a", "app:1@sha256:a"},
		"a tag and a digest":         {"host:5000/app:1@sha256:a", "host:5000/app@sha256:b", "host:5000/app@sha256:a"},
		"a digest alone, and a port": {"host:5000/app@sha256:a", "", "host:5000/app:refit@sha256:a"},
		"an imported image":          {"app:1", "sha256:a", ""},
	} {
		got, possible := ImageAlias(podWith(c.image, 1, 1, running("old", c.imageID, 0, true)), nil, "app")
		if possible != (c.want != "") || (possible && got != c.want) {
			t.Errorf("%s: got %q and %t, want %q", name, got, possible, c.want)
		}
	}
}

func TestTheDigestOfThePreviousImageIsNeverPinned(t *testing.T) {
	record := apply(podWith("app:1", 1, 1, running("old", "app@sha256:one", 0, true)), Record{}, "app:2")
	status := stopped("old", 0)
	status.ImageID = "app@sha256:one"
	if got, possible := ImageAlias(podWith("app:2", 2, 2, status), Records{"owner": record}, "app"); possible {
		t.Errorf("got %s", got)
	}
}

func TestAContainerResizedBeforeItStartsIsDoneOnceItRuns(t *testing.T) {
	change := Change{Resources: map[string]corev1.ResourceRequirements{"app": {}}}
	record := Apply(podWith("app:1", 1, 1, stopped("", 0)), "owner", Record{}, Record{}, change, time.Time{}).Record
	status := running("first", "one", 0, true)
	status.Resources = &corev1.ResourceRequirements{}
	if stage := record.Stage(podWith("app:1", 2, 2, status)); stage != Done {
		t.Errorf("got stage %d", stage)
	}
}

func TestANodeAgentsWordCounts(t *testing.T) {
	if got := kubeletHash([]byte("null")); got != 86995377 {
		t.Fatalf("got hash %d, where OpenKruise has 86995377", got)
	}
	record := apply(podWith("app:1", 1, 1, running("old", "one", 0, true)), Record{}, "app:2")
	record.Batched = true
	meta := func(id, image string) string {
		return fmt.Sprintf(`{"containers":[{"name":"app","containerID":%q,"other":1,"hashes":{"plainHash":%d}}]}`,
			id, kubeletHash([]byte(`{"image":"`+image+`","name":"app"}`)))
	}
	// In the last, a revert raced the kubelet and the tag has moved, so status alone cannot tell.
	for name, c := range map[string]struct {
		image, meta string
		want        Stage
	}{
		"a crash brought back the old image":  {"app:2", meta("new", "app:1"), Restarting},
		"the agent is a container behind":     {"app:2", meta("old", "app:1"), Done},
		"an older kubelet's hash":             {"app:2", meta("new", "anything"), Done},
		"an unreadable annotation":            {"app:2", "{", Done},
		"the agent vouches for the old image": {"app:1", meta("new", "app:1"), Done},
	} {
		pod := podWith(c.image, 2, 2, running("new", "two", 1, true))
		pod.Annotations = map[string]string{RuntimeMetaAnnotation: c.meta}
		if got := record.Stage(pod); got != c.want {
			t.Errorf("%s: got stage %d, want %d", name, got, c.want)
		}
	}
}
