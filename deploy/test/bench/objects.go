package bench

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kruise "refit.dev/shared/api/kruise/v1beta1"
)

const (
	namespace = "bench"
	// app and sidecar name the two containers, and their images.
	app, sidecar = "shop", "proxy"
	appVariables = 30
)

func image(name, tag string) string { return "refit.local/examples/" + name + ":" + tag }

func appContainer() corev1.Container {
	container := corev1.Container{Name: app, Image: image(app, "1")}
	for i := range appVariables {
		container.Env = append(container.Env, corev1.EnvVar{
			Name:  fmt.Sprint("SETTING_", i),
			Value: fmt.Sprint("value-of-setting-", i),
		})
	}
	return container
}

func sidecarContainer() corev1.Container {
	return corev1.Container{Name: sidecar, Image: image(sidecar, "1")}
}

func newPod(name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"app": app}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{appContainer()}},
	}
}

// newSet returns the SidecarSet of a namespace, which has that namespace's name.
func newSet(name string) *kruise.SidecarSet {
	set := &kruise.SidecarSet{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: kruise.SidecarSetSpec{
		Namespace:  name,
		Selector:   &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}},
		Containers: []kruise.SidecarContainer{{Container: sidecarContainer()}},
	}}
	set.Spec.UpdateStrategy.MaxUnavailable = new(intstr.FromString("10%"))
	return set
}

// replaceImage changes the image of the first container in a list.
func replaceImage(containers, image string) client.Patch {
	return client.RawPatch(
		types.JSONPatchType,
		fmt.Appendf(nil, `[{"op": "replace", "path": "%s/0/image", "value": %q}]`, containers, image),
	)
}
