package templatediff

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podupdate"
)

// takeResizes records in the diff the changes to CPU and memory that a pod resize can make, and resets them in to. Any
// other change to resources stays in to, and so ends up in Fixed.
// https://kubernetes.io/docs/tasks/configure-pod-container/resize-container-resources/
func (d *Diff) takeResizes(from, to *corev1.PodSpec) {
	// The API server refuses to resize a Windows pod, or to change a pod's QoS class. Only its newest versions resize a
	// pod that has pod-level resources.
	windows := from.OS != nil && from.OS.Name == corev1.Windows
	if from.Resources != nil || windows || qosClass(from) != qosClass(to) {
		return
	}
	eachPair(from, to, func(before, after *corev1.Container) {
		change, possible := podupdate.ResourceChange(before.Resources, after.Resources)
		if !possible {
			return
		}
		d.TakeResources(before, after)
		if slices.Contains(d.Resized, after.Name) && len(change.Requests)+len(change.Limits) > 0 {
			d.Resources[after.Name] = change
		}
	})
	lists := map[string][]corev1.Container{"initContainers": from.InitContainers, "containers": from.Containers}
	for field, containers := range lists {
		for i := range containers {
			for _, name := range d.staleVariables(&containers[i]) {
				d.Fixed = append(d.Fixed, fmt.Sprintf("spec.template.spec.%s[%d].env[%s]", field, i, name))
			}
		}
	}
}

// staleVariables names the variables, such as a GOMEMLIMIT taken from limits.memory, that would keep
// the old size because the resize does not restart their container.
func (d *Diff) staleVariables(container *corev1.Container) (names []string) {
	for _, variable := range container.Env {
		if variable.ValueFrom == nil || variable.ValueFrom.ResourceFieldRef == nil {
			continue
		}
		ref := variable.ValueFrom.ResourceFieldRef
		change := d.Resources[container.Name]
		restarts := podupdate.ResizeRestarts(container, change)
		if ref.ContainerName != "" {
			change = d.Resources[ref.ContainerName]
		}
		list, resource, _ := strings.Cut(ref.Resource, ".")
		values := change.Requests
		if list == "limits" {
			values = change.Limits
		}
		if _, changed := values[corev1.ResourceName(resource)]; changed && !restarts {
			names = append(names, variable.Name)
		}
	}
	return names
}

// qosClass returns the quality-of-service class of a template's pods.
// https://kubernetes.io/docs/concepts/workloads/pods/pod-qos/
func qosClass(spec *corev1.PodSpec) corev1.PodQOSClass {
	some, all := false, true
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			limit := container.Resources.Limits[name]
			request, given := container.Resources.Requests[name]
			if !given {
				request = limit
			}
			some = some || !request.IsZero() || !limit.IsZero()
			all = all && !limit.IsZero() && request.Equal(limit)
		}
	}
	switch {
	case all:
		return corev1.PodQOSGuaranteed
	case some:
		return corev1.PodQOSBurstable
	default:
		return corev1.PodQOSBestEffort
	}
}
