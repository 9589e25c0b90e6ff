package templatediff

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podupdate"
)

// takeSizes moves the changes to CPU and memory that a resize can make out of to and into the diff.
// The others stay, and so count as fixed.
func (d *Diff) takeSizes(from, to *corev1.PodSpec) {
	// The API server resizes no Windows pod, and only its newest versions one with resources of its own.
	if from.Resources != nil || (from.OS != nil && from.OS.Name == corev1.Windows) || class(from) != class(to) {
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
	for field, containers := range map[string][]corev1.Container{"initContainers": from.InitContainers, "containers": from.Containers} {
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

// class is the quality-of-service class of a template's pods, which a resize cannot change.
func class(spec *corev1.PodSpec) corev1.PodQOSClass {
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
