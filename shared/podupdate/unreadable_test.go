package podupdate

import "testing"

func TestUnreadableAnnotationsAreNamedAndIgnored(t *testing.T) {
	for _, c := range []struct {
		key, value string
		unreadable bool
	}{
		{StateAnnotation, `{"revision": "a"}`, false},
		{StateAnnotation, `{"revision": 1}`, true},
		{GraceAnnotation, `[`, true},
		{RuntimeMetaAnnotation, `{"containers": 1}`, true},
		{ImageAliasesAnnotation, `{"app": {"image": "app:1", "as": "app@sha256:a"}}`, false},
		{ImageAliasesAnnotation, `{"app": {"image": "app:not a tag", "as": "app@sha256:a"}}`, true},
		{ImageAliasesAnnotation, `{"app": {"image": "other:1", "as": "app@sha256:a"}}`, true},
		{ImageAliasesAnnotation, `{"app": {"image": "app:2", "as": "app:1"}}`, true},
	} {
		pod := podWith("app@sha256:a", 1, 1, running("id", "app@sha256:a", 0, true))
		pod.Annotations = map[string]string{c.key: c.value}
		if got := UnreadableAnnotations(pod); (len(got) == 1 && got[0] == c.key) != c.unreadable {
			t.Errorf("%s=%s: got %v", c.key, c.value, got)
		}
		if given := OriginalImage(pod, "app"); c.unreadable && given != "app@sha256:a" {
			t.Errorf("%s=%s: the pod is taken to have been given %s", c.key, c.value, given)
		}
	}
}
