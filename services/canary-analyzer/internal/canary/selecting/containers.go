package selecting

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// MissingContainers returns the containers that every pod of the target has, and that some pod of the primary lacks.
// Another admission webhook has added them, by a label that the primary's pods do not have.
func MissingContainers(targetPods, primaryPods []*corev1.Pod) (lost []NotKept) {
	if len(targetPods) == 0 {
		return nil
	}
	for _, name := range containerNames(targetPods[0]) {
		lacks := func(pod *corev1.Pod) bool { return !slices.Contains(containerNames(pod), name) }
		if !slices.ContainsFunc(targetPods, lacks) && slices.ContainsFunc(primaryPods, lacks) {
			lost = append(lost, NotKept{
				Object: "Container/" + name,
				Cause:  "is in the target's pods and not in the primary's: have it injected there too, and delete those pods",
			})
		}
	}
	return lost
}

func containerNames(pod *corev1.Pod) (names []string) {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		names = append(names, container.Name)
	}
	return names
}
