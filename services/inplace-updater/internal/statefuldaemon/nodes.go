package statefuldaemon

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/services/inplace-updater/internal/target"
	"refit.dev/shared/workload"
)

// MovesNodes reports whether a DaemonSet's template may give it other nodes than its stable revision or its pods have.
func MovesNodes(state target.State, stable *corev1.PodTemplateSpec) bool {
	differs := func(template *corev1.PodTemplateSpec) bool {
		return template != nil && !workload.SameNodes(template, state.Template)
	}
	return state.Kind == workload.DaemonSet &&
		(differs(stable) || slices.ContainsFunc(state.Pods, func(pod target.Pod) bool { return differs(pod.Template) }))
}

// OnNodes corrects the state of a DaemonSet that MovesNodes. Its status counts the nodes of its template, but it runs on
// those of its stable revision. A pod on a node that the template leaves out would get no replacement, so it stays.
// Once the template is stable, admission lets the DaemonSet's controller delete that pod.
func OnNodes(state target.State, stable *corev1.PodTemplateSpec, nodes []corev1.Node) target.State {
	wanted := map[string]bool{}
	state.Replicas = 0
	for i := range nodes {
		wanted[nodes[i].Name] = workload.StartsOn(state.Template, &nodes[i])
		if workload.StartsOn(stable, &nodes[i]) {
			state.Replicas++
		}
	}
	state.Pods = slices.Clone(state.Pods)
	for i := range state.Pods {
		pod := &state.Pods[i]
		pod.Excluded = pod.Excluded || !wanted[workload.NodeOf(pod.Pod)]
	}
	return state
}
