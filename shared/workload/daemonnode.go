package workload

import (
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// This file repeats how the DaemonSet controller chooses nodes and binds pods to them. Refit needs those rules to
// create a DaemonSet's pods, and to tell why the controller deletes one.
// https://kubernetes.io/docs/concepts/workloads/controllers/daemonset/#how-daemon-pods-are-scheduled

// NodeOf returns the node that a DaemonSet's pod is for, also before the pod is scheduled.
func NodeOf(pod *corev1.Pod) string {
	affinity := pod.Spec.Affinity
	if pod.Spec.NodeName != "" || affinity == nil || affinity.NodeAffinity == nil {
		return pod.Spec.NodeName
	}
	required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if required == nil {
		return ""
	}
	for _, term := range required.NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if field.Key == metav1.ObjectNameField && len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return ""
}

// bindToNode replaces the pod's required node affinity with one that matches only the named node.
func bindToNode(pod *corev1.Pod, node string) {
	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = &corev1.Affinity{}
	}
	if pod.Spec.Affinity.NodeAffinity == nil {
		pod.Spec.Affinity.NodeAffinity = &corev1.NodeAffinity{}
	}
	byName := corev1.NodeSelectorRequirement{
		Key:      metav1.ObjectNameField,
		Operator: corev1.NodeSelectorOpIn,
		Values:   []string{node},
	}
	pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{byName}}},
	}
}

// daemonTolerations returns the template's tolerations, plus those that the DaemonSet controller adds to every pod.
func daemonTolerations(spec *corev1.PodSpec) []corev1.Toleration {
	tolerations := slices.Clone(spec.Tolerations)
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			added := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
			tolerations = slices.DeleteFunc(
				tolerations,
				func(given corev1.Toleration) bool { return given.MatchToleration(&added) },
			)
			tolerations = append(tolerations, added)
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(
		corev1.TaintEffectNoSchedule,
		corev1.TaintNodeDiskPressure,
		corev1.TaintNodeMemoryPressure,
		corev1.TaintNodePIDPressure,
		corev1.TaintNodeUnschedulable,
	)
	if spec.HostNetwork {
		tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	return tolerations
}

// StartsOn reports whether a DaemonSet with this template would create a pod for node.
func StartsOn(template *corev1.PodTemplateSpec, node *corev1.Node) bool {
	return StaysOn(template, node) && tolerates(template, node, corev1.TaintEffectNoSchedule)
}

// StaysOn reports whether a DaemonSet with this template would keep the pod that it has on node.
func StaysOn(template *corev1.PodTemplateSpec, node *corev1.Node) bool {
	// A selector that does not parse matches no node, here as in the DaemonSet controller.
	selected, _ := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: template.Spec}).Match(node)
	named := template.Spec.NodeName == "" || template.Spec.NodeName == node.Name
	return selected && named && tolerates(template, node, corev1.TaintEffectNoExecute)
}

func tolerates(template *corev1.PodTemplateSpec, node *corev1.Node, effect corev1.TaintEffect) bool {
	tolerations := daemonTolerations(&template.Spec)
	for _, taint := range node.Spec.Taints {
		tolerated := slices.ContainsFunc(tolerations, func(toleration corev1.Toleration) bool {
			return toleration.ToleratesTaint(logr.Discard(), &taint, true)
		})
		if taint.Effect == effect && !tolerated {
			return false
		}
	}
	return true
}

// SameNodes reports whether two templates are sure to give a DaemonSet the same nodes.
func SameNodes(a, b *corev1.PodTemplateSpec) bool {
	placement := func(spec *corev1.PodSpec) corev1.PodSpec {
		return corev1.PodSpec{
			NodeName: spec.NodeName, NodeSelector: spec.NodeSelector, Affinity: spec.Affinity,
			Tolerations: spec.Tolerations, HostNetwork: spec.HostNetwork,
		}
	}
	return equality.Semantic.DeepEqual(placement(&a.Spec), placement(&b.Spec))
}
