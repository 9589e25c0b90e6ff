package sidecarset

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Overridden returns a sidecar's resources for one pod. A pod can override their CPU and memory with an annotation.
func Overridden(
	pod *corev1.Pod,
	sidecar string,
	resources corev1.ResourceRequirements,
) (corev1.ResourceRequirements, error) {
	key := refit.ResourcesAnnotationPrefix + sidecar
	text, found := pod.Annotations[key]
	if !found {
		return resources, nil
	}
	var override struct {
		Requests corev1.ResourceList `json:"requests"`
		Limits   corev1.ResourceList `json:"limits"`
	}
	if err := yaml.UnmarshalStrict([]byte(text), &override); err != nil {
		return resources, fmt.Errorf(
			`annotation %s must look like {"requests": {"cpu": "100m"}, "limits": {"memory": "256Mi"}}: %w`,
			key,
			err,
		)
	}
	for _, list := range []corev1.ResourceList{override.Requests, override.Limits} {
		for name, quantity := range list {
			if (name != corev1.ResourceCPU && name != corev1.ResourceMemory) || quantity.Sign() <= 0 {
				return resources, fmt.Errorf(
					"annotation %s may set only cpu and memory, above zero, not %s to %s",
					key,
					name,
					quantity.String(),
				)
			}
		}
		roundUp(list)
	}

	resources.Requests = mergeResources(resources.Requests, override.Requests)
	resources.Limits = mergeResources(resources.Limits, override.Limits)
	for name, request := range resources.Requests {
		if limit, limited := resources.Limits[name]; limited && request.Cmp(limit) > 0 {
			return resources, fmt.Errorf(
				"annotation %s leaves the %s request, %s, above the limit, %s; set both",
				key,
				name,
				request.String(),
				limit.String(),
			)
		}
	}
	return resources, nil
}

func mergeResources(base, override corev1.ResourceList) corev1.ResourceList {
	if len(override) == 0 {
		return base
	}
	merged := corev1.ResourceList{}
	maps.Copy(merged, base)
	maps.Copy(merged, override)
	return merged
}
