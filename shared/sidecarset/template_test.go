package sidecarset

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kruise "refit.dev/shared/api/kruise/v1beta1"
)

func logSet(image string) *kruise.SidecarSetSpec {
	return &kruise.SidecarSetSpec{
		Containers: []kruise.SidecarContainer{{Container: corev1.Container{Name: "log", Image: image}}},
	}
}

func TestHashesAreThoseOfOpenKruise(t *testing.T) {
	got, err := TemplateOf(logSet("log:2")).Hashes()
	want := Hashes{
		Full:         "f7f9225f8wf7fb282fvvc864xwf6bv66869298824724xf2bwz244b94x5xc62zb",
		WithoutImage: "4424wfff8b57d47vb7684zc4bb5478vxwwdcz7dd2xdwbf4d4446424d4w29cwd5",
	}
	if err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestRevisionDataHasSortedKeysAndReadsBack(t *testing.T) {
	template := TemplateOf(logSet("log:2"))
	data, err := template.Encode()
	if err != nil ||
		!strings.HasPrefix(string(data), `{"spec":{"$patch":"replace","containers":[{"image":"log:2","imagePullPolicy":`) ||
		!strings.HasSuffix(
			string(data),
			`"imagePullSecrets":null,"initContainers":null,"patchPodMetadata":null,"volumes":null}}`,
		) {
		t.Fatalf("got %s, %v", data, err)
	}
	if !template.Matches(data) || TemplateOf(logSet("log:3")).Matches(data) {
		t.Error("the data must match its own template and no other")
	}
}

func TestDefaultsLeaveTheSetAlone(t *testing.T) {
	spec := logSet("log:2")
	TemplateOf(spec)
	if diff := cmp.Diff(logSet("log:2"), spec); diff != "" {
		t.Error(diff)
	}
}

func TestDiff(t *testing.T) {
	spelledOut, pulled, mounted := logSet("log:2"), logSet("log:2"), logSet("log:2")
	spelledOut.Containers[0].TerminationMessagePath = corev1.TerminationMessagePathDefault
	pulled.Containers[0].ImagePullPolicy = corev1.PullAlways
	mounted.Volumes = []corev1.Volume{{Name: "logs"}}
	for name, c := range map[string]struct {
		to       *kruise.SidecarSetSpec
		obstacle string
	}{
		"a move to latest":            {logSet("log:latest"), ""},
		"a default spelled out":       {spelledOut, ""},
		"another pull policy":         {pulled, "spec.containers[0].imagePullPolicy"},
		"a volume, which no hash has": {mounted, "spec.volumes"},
	} {
		diff, err := TemplateOf(logSet("log:1")).Diff(TemplateOf(c.to), false)
		if err != nil || diff.Obstacle() != c.obstacle || diff.Images["log"] != c.to.Containers[0].Image {
			t.Errorf("%s: got %+v, %v", name, diff, err)
		}
	}
}

func TestDefaultPullPolicy(t *testing.T) {
	for image, want := range map[string]corev1.PullPolicy{
		"log": corev1.PullAlways, "log:latest": corev1.PullAlways, "host:5000/log": corev1.PullAlways,
		"log:1": corev1.PullIfNotPresent, "log@sha256:abc": corev1.PullIfNotPresent,
		"host:5000/log:1": corev1.PullIfNotPresent,
	} {
		if got := defaultPullPolicy(image); got != want {
			t.Errorf("%s: got %s", image, got)
		}
	}
}

func TestStampsReadInBothFormats(t *testing.T) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{
		HashAnnotation: `{"old":"h1","new":{"hash":"h2","controllerRevision":"new-x"}}`,
	}}}
	got, err := ReadStamps(pod, HashAnnotation)
	diff := cmp.Diff(Stamps{"old": {Hash: "h1"}, "new": {Hash: "h2", ControllerRevision: "new-x"}}, got)
	if diff != "" || err != nil {
		t.Error(diff, err)
	}
}
