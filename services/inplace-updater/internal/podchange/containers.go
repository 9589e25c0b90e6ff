// Package podchange works out how a running pod gets from one of its workload's templates to another.
package podchange

import (
	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/templatediff"
)

// LongRunning lists a template's containers and native sidecars.
func LongRunning(template *corev1.PodTemplateSpec) []corev1.Container {
	var containers []corev1.Container
	for i := range template.Spec.InitContainers {
		if templatediff.NativeSidecar(&template.Spec.InitContainers[i]) {
			containers = append(containers, template.Spec.InitContainers[i])
		}
	}
	return append(containers, template.Spec.Containers...)
}
