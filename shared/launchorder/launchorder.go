// Package launchorder holds the formats by which a pod's containers start one after another.
//
// Each container reads a variable from one key of a ConfigMap, the pod's barrier. The kubelet will not
// create a container while its key is missing, so adding the keys in turn starts them in turn.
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
	// CompletedAnnotation is "true" once every container has been let through.
	CompletedAnnotation = "apps.kruise.io/container-launch-priority-completed"
	// PriorityEnv gives a container's priority. Higher starts first.
	PriorityEnv = "KRUISE_CONTAINER_PRIORITY"
	// BarrierEnv is the variable that holds a container back.
	BarrierEnv = "KRUISE_CONTAINER_BARRIER"
	// BarrierSuffix ends the name of every barrier.
	BarrierSuffix = "-barrier"
	// BarrierLabel, which is Refit's own, is "true" on the barriers that it keeps.
	BarrierLabel = "refit.dev/barrier"

	keyPrefix = "p_"
)

// Priorities returns the priority that the pod asks for, for each of its containers. It returns nil
// if they may all start together.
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
		var err error
		if priorities[i], err = Priority(&pod.Spec.Containers[i]); err != nil {
			return nil, err
		}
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

// Wait is what one container waits for.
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

// Ranks returns the priorities of a running pod's containers, by name. A pod that was made with no
// barrier is ranked by what it asks for.
func Ranks(pod *corev1.Pod) map[string]int {
	// A priority that is no number ranks nothing.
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
