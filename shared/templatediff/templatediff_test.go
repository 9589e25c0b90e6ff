package templatediff

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
)

func TestBetween(t *testing.T) {
	from := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		InitContainers: []corev1.Container{
			{Name: "setup", Image: "setup:1"},
			{Name: "mesh", Image: "mesh:1", RestartPolicy: new(corev1.ContainerRestartPolicyAlways)},
		},
		Containers: []corev1.Container{{Name: "app", Image: "app:1", Env: []corev1.EnvVar{{Name: "A", Value: "1"}}}},
	}}
	from.Annotations = map[string]string{"example.com/a": "1"}
	for name, c := range map[string]struct {
		edit func(*corev1.PodTemplateSpec)
		want Diff
	}{
		"nothing": {func(*corev1.PodTemplateSpec) {}, Diff{}},
		"images of a container and a native sidecar": {
			func(to *corev1.PodTemplateSpec) {
				to.Spec.Containers[0].Image, to.Spec.InitContainers[1].Image = "app:2", "mesh:2"
			},
			Diff{Images: map[string]string{"app": "app:2", "mesh": "mesh:2"}, Restarts: true},
		},
		"an init container that has already run": {
			func(to *corev1.PodTemplateSpec) { to.Spec.InitContainers[0].Image = "setup:2" },
			Diff{Fixed: []string{"spec.template.spec.initContainers[0].image"}},
		},
		"an image with an env value": {
			func(to *corev1.PodTemplateSpec) {
				to.Spec.Containers[0].Image, to.Spec.Containers[0].Env[0].Value = "app:2", "2"
			},
			Diff{
				Images: map[string]string{"app": "app:2"}, Restarts: true,
				Fixed: []string{"spec.template.spec.containers[0].env"},
			},
		},
		"a renamed container": {
			func(to *corev1.PodTemplateSpec) {
				to.Spec.Containers[0].Name, to.Spec.Containers[0].Image = "web", "app:2"
			},
			Diff{Fixed: []string{"spec.template.spec.containers[0].image", "spec.template.spec.containers[0].name"}},
		},
		"an annotation": {
			func(to *corev1.PodTemplateSpec) { to.Annotations["example.com/a"] = "2" },
			Diff{Keys: []Key{{Name: "example.com/a"}}},
		},
	} {
		to := from.DeepCopy()
		c.edit(to)
		got, err := Between(from, to, AnnotationRules{InPlace: []string{"example.com/a"}})
		if diff := cmp.Diff(c.want, got, cmpopts.EquateEmpty()); diff != "" || err != nil {
			t.Errorf("%s: error %v, (-want +got):\n%s", name, err, diff)
		}
	}
}
