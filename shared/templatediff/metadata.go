package templatediff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// fixedLabel reports whether a change to a label needs new pods, because patching a running pod would not have the
// label's full effect.
func fixedLabel(key string, spec *corev1.PodSpec) bool {
	return slices.Contains(placementKeys(spec), key) || matches(key,
		// A workload's controller tells its revisions apart by these.
		appsv1.DefaultDeploymentUniqueLabelKey, appsv1.ControllerRevisionHashLabelKey,
		// These choose Istio's sidecar, which only a new pod can get. They count even if Istio is not installed yet.
		"sidecar.istio.io/inject", "istio.io/rev",
	)
}

func matches(key string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, wildcard := strings.CutSuffix(pattern, "*")
		return key == pattern || (wildcard && strings.HasPrefix(key, prefix))
	})
}

// placementKeys lists the labels in matchLabelKeys and mismatchLabelKeys. Their values decide where a pod is scheduled,
// and a running pod is not scheduled again.
func placementKeys(spec *corev1.PodSpec) []string {
	var keys []string
	for _, constraint := range spec.TopologySpreadConstraints {
		keys = append(keys, constraint.MatchLabelKeys...)
	}
	add := func(required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		for _, term := range required {
			keys = slices.Concat(keys, term.MatchLabelKeys, term.MismatchLabelKeys)
		}
		for _, term := range preferred {
			keys = slices.Concat(keys, term.PodAffinityTerm.MatchLabelKeys, term.PodAffinityTerm.MismatchLabelKeys)
		}
	}
	if spec.Affinity != nil && spec.Affinity.PodAffinity != nil {
		rules := spec.Affinity.PodAffinity
		add(rules.RequiredDuringSchedulingIgnoredDuringExecution, rules.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if spec.Affinity != nil && spec.Affinity.PodAntiAffinity != nil {
		rules := spec.Affinity.PodAntiAffinity
		add(rules.RequiredDuringSchedulingIgnoredDuringExecution, rules.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	return keys
}

// takeMetadata records the changes to labels and annotations in the diff, and resets them in to.
func (d *Diff) takeMetadata(from, to *corev1.PodTemplateSpec, rules AnnotationRules) {
	for _, key := range Keys(from, to) {
		before, had := key.In(&from.ObjectMeta)
		after, has := key.In(&to.ObjectMeta)
		if had == has && before == after {
			continue
		}
		if key.Fixed(&from.Spec, rules) {
			d.Fixed = append(d.Fixed, "spec.template."+key.String())
			continue
		}
		d.Keys = append(d.Keys, key)
		if before != after {
			d.Fixed = append(d.Fixed, initContainerReaders(&from.Spec, key)...)
		}
	}
	to.Labels, to.Annotations = from.Labels, from.Annotations
}

// initContainerReaders returns the paths of the variables that plain init containers read from key. Those containers
// never run again, so only a new pod would see the new value.
func initContainerReaders(spec *corev1.PodSpec, key Key) (fields []string) {
	for i := range spec.InitContainers {
		for _, variable := range spec.InitContainers[i].Env {
			if read, fed := keyOf(variable); fed && read == key && !NativeSidecar(&spec.InitContainers[i]) {
				fields = append(fields, fmt.Sprintf("spec.template.spec.initContainers[%d].env[%s]", i, variable.Name))
			}
		}
	}
	return fields
}

// Keys lists, sorted, the labels and annotations that any of the templates has.
func Keys(templates ...*corev1.PodTemplateSpec) []Key {
	keys := sets.New[Key]()
	for _, template := range templates {
		keys.Insert(KeysOf(template.Labels, template.Annotations)...)
	}
	return slices.SortedFunc(maps.Keys(keys), func(a, b Key) int { return strings.Compare(a.String(), b.String()) })
}
