package podupdate

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podhealth"
)

// ResizeUnsent reports whether the record's resize has yet to be written. Resources go through a
// subresource that drops annotations, so a process can die between the record and the resize.
func (r Record) ResizeUnsent(pod *corev1.Pod) bool {
	// Past that generation, other values in the spec are somebody's later resize.
	if pod.Generation >= r.Generation {
		return false
	}
	for name, wanted := range r.Resources {
		if container := Container(pod, name); container != nil && !includes(container.Resources, wanted) {
			return true
		}
	}
	return false
}

// ResizePending returns why the node has put off or refused the record's resize, or "".
func (r Record) ResizePending(pod *corev1.Pod) string {
	pending := podhealth.Condition(pod, corev1.PodResizePending)
	if pending != nil && pending.Status == corev1.ConditionTrue && r.resizing(pod) {
		return pending.Reason
	}
	return ""
}

func (r Record) resizing(pod *corev1.Pod) bool {
	for name, wanted := range r.Resources {
		container, status := Container(pod, name), podhealth.ContainerStatus(pod, name)
		if container != nil && includes(container.Resources, wanted) && status != nil && status.State.Running != nil &&
			(status.Resources == nil || !includes(*status.Resources, wanted)) {
			return true
		}
	}
	return false
}

// withUnmet adds to a change's values those of the record that the node has yet to grant, so that a
// later update does not make a deferred resize look done.
func (r Record) withUnmet(
	pod *corev1.Pod,
	change map[string]corev1.ResourceRequirements,
) map[string]corev1.ResourceRequirements {
	if !r.resizing(pod) {
		return change
	}
	all := merged(r.Resources, change)
	for name, earlier := range r.Resources {
		values := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
		for _, source := range []corev1.ResourceRequirements{earlier, change[name]} {
			maps.Copy(values.Requests, source.Requests)
			maps.Copy(values.Limits, source.Limits)
		}
		all[name] = values
	}
	return all
}

func includes(have, wanted corev1.ResourceRequirements) bool {
	for _, lists := range [][2]corev1.ResourceList{{have.Requests, wanted.Requests}, {have.Limits, wanted.Limits}} {
		for name, quantity := range lists[1] {
			if !quantity.Equal(lists[0][name]) {
				return false
			}
		}
	}
	return true
}

// ResizeRestarts reports whether a container restarts when it is given these values.
func ResizeRestarts(container *corev1.Container, wanted corev1.ResourceRequirements) bool {
	return container != nil && slices.ContainsFunc(container.ResizePolicy, func(policy corev1.ContainerResizePolicy) bool {
		_, request := wanted.Requests[policy.ResourceName]
		_, limit := wanted.Limits[policy.ResourceName]
		return (request || limit) && policy.RestartPolicy == corev1.RestartContainer
	})
}

// ResourceChange returns the CPU and memory values that differ between from and to. It reports false
// if one is added or removed: a running pod cannot lose a value, so that could not be taken back.
func ResourceChange(from, to corev1.ResourceRequirements) (corev1.ResourceRequirements, bool) {
	change := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		for _, lists := range [][3]corev1.ResourceList{{requests(from, name), requests(to, name), change.Requests}, {from.Limits, to.Limits, change.Limits}} {
			before, had := lists[0][name]
			after, has := lists[1][name]
			if had != has {
				return change, false
			}
			if !before.Equal(after) {
				lists[2][name] = after
			}
		}
	}
	return change, true
}

// requests returns the list that gives a resource's request, which is its limit by default.
func requests(resources corev1.ResourceRequirements, name corev1.ResourceName) corev1.ResourceList {
	if _, given := resources.Requests[name]; given {
		return resources.Requests
	}
	return resources.Limits
}

// KeepsQoSClass reports whether pod would stay in its quality-of-service class, as a resize requires.
// Since no value is added or removed, only being Guaranteed can change.
func KeepsQoSClass(pod *corev1.Pod, changes map[string]corev1.ResourceRequirements) bool {
	return pod.Spec.Resources != nil || guaranteed(pod, nil) == guaranteed(pod, changes)
}

func guaranteed(pod *corev1.Pod, changes map[string]corev1.ResourceRequirements) bool {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			request, limit := container.Resources.Requests[name], container.Resources.Limits[name]
			if value, changed := changes[container.Name].Requests[name]; changed {
				request = value
			}
			if value, changed := changes[container.Name].Limits[name]; changed {
				limit = value
			}
			if limit.IsZero() || !request.Equal(limit) {
				return false
			}
		}
	}
	return true
}
