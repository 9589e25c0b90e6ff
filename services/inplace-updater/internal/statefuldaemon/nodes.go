package statefuldaemon

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"refit.dev/services/inplace-updater/internal/target"
	"refit.dev/shared/workload"
)

// MovesNodes reports whether a DaemonSet's template may select other nodes than its stable revision or its pods do.
func MovesNodes(state target.State, stable *corev1.PodTemplateSpec) bool {
	differs := func(template *corev1.PodTemplateSpec) bool {
		return template != nil && !workload.SameNodes(template, state.Template)
	}
	return state.Kind == workload.DaemonSet &&
		(differs(stable) || slices.ContainsFunc(state.Pods, func(pod target.Pod) bool { return differs(pod.Template) }))
}

// OnNodes corrects the state of a DaemonSet for which MovesNodes is true. Its status counts the nodes of its template,
// but during the hold it runs on the nodes of its stable revision.
//
// A pod on a node that the template does not select would get no replacement, so it is excluded from the rollout. Once
// the template is stable, admission lets the DaemonSet controller delete that pod.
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

// SizeIsUnknown reports whether a DaemonSet has pods that its status has yet to count. That is so for one that was
// created again and has just adopted its orphans.
func SizeIsUnknown(state target.State) bool {
	set, isDaemonSet := state.Object.(*appsv1.DaemonSet)
	if !isDaemonSet || len(state.Pods) == 0 {
		return false
	}
	return set.Status.DesiredNumberScheduled == 0 && set.Status.NumberMisscheduled == 0
}
