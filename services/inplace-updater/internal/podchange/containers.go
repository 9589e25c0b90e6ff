// Package podchange works out the patches that update a workload's running pod in place, from one revision to another.
//
// An update is made in batches if the pod's containers have a launch order, so that they restart in that order. Start
// with Changes. It finds the fields to change (scope.go), compares them with the pod (work.go), and picks the next
// batch (batch.go).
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
