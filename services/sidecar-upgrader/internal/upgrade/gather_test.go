package upgrade

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	"refit.dev/shared/sidecarset"
)

func TestWhichSidecarSetsAPodLacks(t *testing.T) {
	selecting := func(name, label string) *kruise.SidecarSet {
		return &kruise.SidecarSet{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       kruise.SidecarSetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{label: "yes"}}},
		}
	}
	canary := selecting("logs-canary", "early")
	canary.Annotations = map[string]string{sidecarset.CanaryAnnotation: "true", sidecarset.BaseAnnotation: "logs"}
	reconciler := &controller{sets: sidecarset.NewIndex("refit-system")}
	reconciler.sets.Put(selecting("logs", "logs"))
	reconciler.sets.Put(canary)

	logs := map[string]string{"logs": "yes"}
	early := map[string]string{"logs": "yes", "early": "yes"}
	injected := map[string]string{sidecarset.InjectedListAnnotation: "logs"}
	mirror := map[string]string{corev1.MirrorPodAnnotationKey: "hash"}
	for name, c := range map[string]struct {
		pod  metav1.ObjectMeta
		want string
	}{
		"not selected":           {metav1.ObjectMeta{Namespace: "shop"}, ""},
		"selected":               {metav1.ObjectMeta{Namespace: "shop", Labels: logs}, "logs"},
		"injected":               {metav1.ObjectMeta{Namespace: "shop", Labels: logs, Annotations: injected}, ""},
		"selected by the canary": {metav1.ObjectMeta{Namespace: "shop", Labels: early}, "logs-canary"},
		"injected from its base": {metav1.ObjectMeta{Namespace: "shop", Labels: early, Annotations: injected}, ""},
		"a mirror pod":           {metav1.ObjectMeta{Namespace: "shop", Labels: logs, Annotations: mirror}, ""},
		"an exempt namespace":    {metav1.ObjectMeta{Namespace: "kube-system", Labels: logs}, ""},
	} {
		if got := strings.Join(reconciler.lacking(&corev1.Pod{ObjectMeta: c.pod}, nil), ","); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
