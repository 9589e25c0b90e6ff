package inplacecheck

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"refit.dev/shared/podupdate"
	"refit.dev/shared/templatediff"
)

// ResizeSupport says which changes to a running pod's CPU and memory the API server allows.
type ResizeSupport int

// The levels of support.
// https://kubernetes.io/docs/tasks/configure-pod-container/resize-container-resources/
const (
	// NoResize is a cluster without the subresource pods/resize.
	NoResize ResizeSupport = iota
	// NoLowerMemoryLimit refuses a lower memory limit unless the container restarts for it.
	NoLowerMemoryLimit
	// FullResize can raise and lower every value.
	FullResize
)

// SupportOf returns the level of support, given the API server's version and whether it serves pods/resize.
func SupportOf(server *version.Version, servesResize bool) ResizeSupport {
	switch {
	case !servesResize:
		return NoResize
	case server.LessThan(version.MajorMinor(1, 34)):
		return NoLowerMemoryLimit
	default:
		return FullResize
	}
}

// Obstacle says why the cluster could not both make a change's resizes and roll them back, or returns "".
func (s ResizeSupport) Obstacle(diff templatediff.Diff, from *corev1.PodTemplateSpec) string {
	for _, name := range slices.Sorted(maps.Keys(diff.Resources)) {
		limit, changes := diff.Resources[name].Limits[corev1.ResourceMemory]
		memory := corev1.ResourceRequirements{Limits: corev1.ResourceList{corev1.ResourceMemory: limit}}
		restarts := podupdate.ResizeRestarts(podupdate.Container(&corev1.Pod{Spec: from.Spec}, name), memory)
		switch {
		case s == NoResize:
			return "this cluster cannot resize a running pod"
		case s == NoLowerMemoryLimit && changes && !restarts:
			return "this cluster cannot lower the memory limit of running container " + name +
				", which the change or its rollback would need"
		}
	}
	return ""
}
