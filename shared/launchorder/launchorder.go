// Package launchorder has the formats that make a pod's containers start one after another.
//
// Each container reads an environment variable from one key of a ConfigMap, called the pod's barrier. The kubelet does
// not create a container while its key is missing, so adding the keys in turn starts the containers in turn. The
// injector adds the variables, and inplace-updater adds the keys. The mechanism and its names are OpenKruise's.
// https://openkruise.io/docs/user-manuals/containerlaunchpriority
package launchorder

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// The names are OpenKruise's.
const (
	// Annotation, set to Ordered, starts containers in the order of the pod's list.
	Annotation = "apps.kruise.io/container-launch-priority"
	Ordered    = "Ordered"
	// CompletedAnnotation is "true" once the barrier has the keys of all containers.
	CompletedAnnotation = "apps.kruise.io/container-launch-priority-completed"
	// PriorityEnv gives a container's priority. Higher starts first.
	PriorityEnv = "KRUISE_CONTAINER_PRIORITY"
	// BarrierEnv is the variable that reads a key of the barrier.
	BarrierEnv = "KRUISE_CONTAINER_BARRIER"
	// BarrierSuffix ends the name of every barrier.
	BarrierSuffix = "-barrier"
	// BarrierLabel is "true" on the barriers that Refit manages. OpenKruise has no such label.
	BarrierLabel = "refit.dev/barrier"

	keyPrefix = "p_"
)

// Priorities returns the launch priority of each of the pod's containers, in their order. It returns nil if they may
// all start together.
func Priorities(pod *corev1.Pod) ([]int, error) {
	if len(pod.Spec.Containers) < 2 {
		return nil, nil
	}
	priorities := make([]int, len(pod.Spec.Containers))
	for i := range pod.Spec.Containers {
		if pod.Annotations[Annotation] == Ordered {
			priorities[i] = -i
			continue
		}
		priority, err := Priority(&pod.Spec.Containers[i])
		if err != nil {
			return nil, err
		}
		priorities[i] = priority
	}
	if slices.Min(priorities) == slices.Max(priorities) {
		return nil, nil
	}
	return priorities, nil
}

// Priority reads a container's PriorityEnv. Without one it is 0.
func Priority(container *corev1.Container) (int, error) {
	for _, variable := range slices.Backward(container.Env) {
		if variable.Name != PriorityEnv {
			continue
		}
		priority, err := strconv.Atoi(variable.Value)
		if err != nil {
			return 0, fmt.Errorf(
				"%s of container %s must be a whole number, given as a value, not %q",
				PriorityEnv,
				container.Name,
				variable.Value,
			)
		}
		return priority, nil
	}
	return 0, nil
}

// Key is the barrier's key for one priority.
func Key(priority int) string { return keyPrefix + strconv.Itoa(priority) }

// Wait is the key that one container waits for: the barrier's name, and the priority that names the key.
type Wait struct {
	Barrier  string
	Priority int
}

// Env returns the variable that makes a container wait.
func (w Wait) Env() corev1.EnvVar {
	return corev1.EnvVar{Name: BarrierEnv, ValueFrom: &corev1.EnvVarSource{ConfigMapKeyRef: &corev1.ConfigMapKeySelector{
		LocalObjectReference: corev1.LocalObjectReference{Name: w.Barrier}, Key: Key(w.Priority),
	}}}
}

// WaitOf reports what a container waits for, if anything.
func WaitOf(container *corev1.Container) (Wait, bool) {
	for _, variable := range slices.Backward(container.Env) {
		if variable.Name != BarrierEnv || variable.ValueFrom == nil || variable.ValueFrom.ConfigMapKeyRef == nil {
			continue
		}
		ref := variable.ValueFrom.ConfigMapKeyRef
		priority, err := strconv.Atoi(strings.TrimPrefix(ref.Key, keyPrefix))
		if err == nil && ref.Key == Key(priority) && strings.HasSuffix(ref.Name, BarrierSuffix) {
			return Wait{Barrier: ref.Name, Priority: priority}, true
		}
	}
	return Wait{}, false
}

// BarrierOf names the pod's barrier, or returns "".
func BarrierOf(pod *corev1.Pod) string {
	for i := range pod.Spec.Containers {
		if wait, waits := WaitOf(&pod.Spec.Containers[i]); waits {
			return wait.Barrier
		}
	}
	return ""
}

// Ranks returns the launch priorities of an existing pod's containers, by name. They come from the barrier variables,
// or from Priorities for a pod that was created without a barrier.
func Ranks(pod *corev1.Pod) map[string]int {
	// If a priority is not a number, the containers count as unordered.
	asked, _ := Priorities(pod)
	ranks := map[string]int{}
	for i := range pod.Spec.Containers {
		if wait, waits := WaitOf(&pod.Spec.Containers[i]); waits {
			ranks[pod.Spec.Containers[i].Name] = wait.Priority
		} else if asked != nil {
			ranks[pod.Spec.Containers[i].Name] = asked[i]
		}
	}
	return ranks
}
