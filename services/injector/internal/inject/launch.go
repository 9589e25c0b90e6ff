package inject

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/services/injector/internal/mutation"
	"refit.dev/shared/launchorder"
)

const (
	// maxNamePrefix leaves room for the rest of a barrier's name.
	maxNamePrefix = 200
	// uniqueBytes of a hash tell apart the barriers of pods with one name.
	uniqueBytes = 5
)

// LaunchOrder makes the pod's containers wait for each other, if it asks for that. The barrier's name
// is drawn from seed. Were it the pod's name alone, a StatefulSet's pod could find its predecessor's
// barrier, wide open, before any controller had a chance to close it.
func (in *Injection) LaunchOrder(seed string) error {
	pod := in.Pod
	priorities, err := launchorder.Priorities(pod)
	if err != nil || priorities == nil {
		return err
	}
	prefix := cmp.Or(pod.Name, pod.GenerateName)
	prefix = strings.TrimRight(prefix[:min(len(prefix), maxNamePrefix)], "-.") + "-"
	hash := sha256.Sum256([]byte(seed))
	barrier := fmt.Sprintf("%s%x%s", prefix, hash[:uniqueBytes], launchorder.BarrierSuffix)

	// Keep the barrier from an earlier call, but not one that came with a copy of another pod.
	_, copied := pod.Annotations[launchorder.CompletedAnnotation]
	earlier := launchorder.BarrierOf(pod)
	if !copied && pod.Status.StartTime == nil && strings.HasPrefix(earlier, prefix) && len(earlier) == len(barrier) {
		barrier = earlier
	}
	in.Patch.RemoveKey(mutation.Annotations, pod.Annotations, launchorder.CompletedAnnotation)
	for i, priority := range priorities {
		in.setWait(i, launchorder.Wait{Barrier: barrier, Priority: priority})
	}
	return nil
}

func (in *Injection) setWait(index int, wait launchorder.Wait) {
	container, path := &in.Pod.Spec.Containers[index], fmt.Sprintf("/spec/containers/%d/env", index)
	if current, _ := launchorder.WaitOf(container); current == wait {
		return
	}
	// The patch holds the sidecars as they were when they were added, and shares this list with them.
	container.Env = slices.Clone(container.Env)
	mutation.RemoveFunc(
		&in.Patch,
		path,
		&container.Env,
		func(variable corev1.EnvVar) bool { return variable.Name == launchorder.BarrierEnv },
	)
	mutation.Append(&in.Patch, path, &container.Env, wait.Env())
}
