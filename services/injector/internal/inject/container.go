package inject

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	"refit.dev/shared/resourceexpr"
	"refit.dev/shared/sidecarset"
	"refit.dev/shared/templatediff"
)

// buildContainer fits a sidecar to one pod. It draws on the pod's own containers alone, so that what one set
// gives never depends on another.
func buildContainer(pod *corev1.Pod, sidecar *kruise.SidecarContainer) (corev1.Container, error) {
	container := *sidecar.Container.DeepCopy()
	own := slices.DeleteFunc(
		slices.Clone(pod.Spec.Containers),
		func(c corev1.Container) bool { return sidecarset.Injected(&c) },
	)

	container.Env = append(container.Env, corev1.EnvVar{Name: sidecarset.InjectedEnv, Value: "true"})
	transferEnv(&container, sidecar.TransferEnv, pod, own)
	if sidecar.ShareVolumePolicy.Type == kruise.ShareEnabled {
		shareMounts(&container, own)
	}
	if policy := sidecar.ShareVolumeDevicePolicy; policy != nil && policy.Type == kruise.ShareEnabled {
		shareDevices(&container, own)
	}
	mountToken(&container, pod)

	var err error
	if sidecar.ResourcesPolicy != nil {
		if container.Resources, err = deriveResources(sidecar.ResourcesPolicy, pod, own); err != nil {
			return container, fmt.Errorf("resourcesPolicy: %w", err)
		}
	}
	container.Resources, err = sidecarset.Overridden(pod, sidecar.Name, container.Resources)
	return container, err
}

func deriveResources(
	spec *kruise.ResourcesPolicy,
	pod *corev1.Pod,
	targets []corev1.Container,
) (corev1.ResourceRequirements, error) {
	policy, errs := resourceexpr.NewPolicy(field.NewPath("resourcesPolicy"), spec)
	if len(errs) > 0 {
		return corev1.ResourceRequirements{}, errs[0]
	}
	for _, container := range pod.Spec.InitContainers {
		if templatediff.NativeSidecar(&container) && !sidecarset.Injected(&container) {
			targets = append(targets, container)
		}
	}
	return policy.Resources(targets)
}

// hotContainers turns a hot sidecar into its two slots, with the first at work.
func (in *Injection) hotContainers(container *corev1.Container, emptyImage string) []corev1.Container {
	names := sidecarset.HotContainerNames(container.Name)
	var containers []corev1.Container
	for i, image := range []string{container.Image, emptyImage} {
		copied := *container.DeepCopy()
		copied.Name, copied.Image = names[i], image
		copied.Env = append(copied.Env,
			fromAnnotation(sidecarset.VersionEnv, sidecarset.VersionAnnotation(copied.Name)),
			fromAnnotation(sidecarset.PeerVersionEnv, sidecarset.PeerVersionAnnotation(copied.Name)))
		containers = append(containers, copied)
	}
	// An unreadable annotation is started afresh.
	working, _ := sidecarset.ReadWorking(in.Pod)
	working[container.Name] = names[0]
	annotations := sidecarset.Versions(names[0], 1, names[1], 0)
	annotations[sidecarset.WorkingAnnotation] = working.String()
	in.annotate(annotations)
	return containers
}

func fromAnnotation(name, annotation string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{
		FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: "metadata.annotations['" + annotation + "']"},
	}}
}
