package podupdate

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podhealth"
)

// ResizeUnsent reports whether the record's resize has yet to be written. The record and the resize are two writes,
// because the resize subresource ignores annotations, and a process can die between them.
// https://kubernetes.io/docs/tasks/configure-pod-container/resize-container-resources/
func (r Record) ResizeUnsent(pod *corev1.Pod) bool {
	// The pod has had both writes. If its spec has other values now, someone else has resized it since.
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

// ResizePending returns Deferred or Infeasible if the kubelet reports that for the record's resize, or else "".
func (r Record) ResizePending(pod *corev1.Pod) string {
	pending := podhealth.Condition(pod, corev1.PodResizePending)
	if pending != nil && pending.Status == corev1.ConditionTrue && r.resizing(pod) {
		return pending.Reason
	}
	return ""
}

// resizing reports whether a running container has the record's values in its spec, but not yet in its status.
func (r Record) resizing(pod *corev1.Pod) bool {
	for name, wanted := range r.Resources {
		container, status := Container(pod, name), podhealth.ContainerStatus(pod, name)
		inSpec := container != nil && includes(container.Resources, wanted)
		if !inSpec || status == nil || status.State.Running == nil {
			continue
		}
		if status.Resources == nil || !includes(*status.Resources, wanted) {
			return true
		}
	}
	return false
}

// withUnmet returns change plus the record's values that the kubelet has yet to apply. Without them the next record
// would forget a deferred resize, and the pod would look done.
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
	return includesList(have.Requests, wanted.Requests) && includesList(have.Limits, wanted.Limits)
}

func includesList(have, wanted corev1.ResourceList) bool {
	for name, quantity := range wanted {
		if !quantity.Equal(have[name]) {
			return false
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

// ResourceChange returns the CPU and memory values that differ between from and to. It reports false if a value is
// added or removed: a resize cannot remove a value, so such a change could not be made, or not be rolled back.
func ResourceChange(from, to corev1.ResourceRequirements) (corev1.ResourceRequirements, bool) {
	change := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		if !diffResource(name, requests(from, name), requests(to, name), change.Requests) {
			return change, false
		}
		if !diffResource(name, from.Limits, to.Limits, change.Limits) {
			return change, false
		}
	}
	return change, true
}

// diffResource puts a resource's new value in change if it differs. It reports false if only one list has a value.
func diffResource(name corev1.ResourceName, from, to, change corev1.ResourceList) bool {
	before, had := from[name]
	after, has := to[name]
	if had != has {
		return false
	}
	if !before.Equal(after) {
		change[name] = after
	}
	return true
}

// requests returns the list that gives a resource's request, which is its limit by default.
func requests(resources corev1.ResourceRequirements, name corev1.ResourceName) corev1.ResourceList {
	if _, given := resources.Requests[name]; given {
		return resources.Requests
	}
	return resources.Limits
}

// KeepsQoSClass reports whether pod would stay in its quality-of-service class, as a resize requires. Since no value
// is added or removed, the only possible change is to or from Guaranteed.
// https://kubernetes.io/docs/concepts/workloads/pods/pod-qos/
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
