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

// fixedLabel reports whether writing a label to a running pod with this spec would not have its full effect.
func fixedLabel(key string, spec *corev1.PodSpec) bool {
	return slices.Contains(placementKeys(spec), key) || matches(key,
		// A workload's controller knows its pods by these.
		appsv1.DefaultDeploymentUniqueLabelKey, appsv1.ControllerRevisionHashLabelKey,
		// These choose a mesh's sidecar, also where the mesh's webhook is not installed yet.
		"sidecar.istio.io/inject", "istio.io/rev",
	)
}

func matches(key string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return key == pattern || (open && strings.HasPrefix(key, prefix))
	})
}

// placementKeys lists the labels whose values the API server copies into a new pod's scheduling rules.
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

// takeMetadata moves the changes to labels and annotations out of to and into the diff.
func (d *Diff) takeMetadata(from, to *corev1.PodTemplateSpec, rules AnnotationRules) {
	for _, key := range Keys(from, to) {
		before, had := key.In(&from.ObjectMeta)
		after, has := key.In(&to.ObjectMeta)
		switch {
		case had == has && before == after:
		case key.Fixed(&from.Spec, rules):
			d.Fixed = append(d.Fixed, "spec.template."+key.String())
		default:
			d.Keys = append(d.Keys, key)
			if before != after {
				d.Fixed = append(d.Fixed, finishedReaders(&from.Spec, key)...)
			}
		}
	}
	to.Labels, to.Annotations = from.Labels, from.Annotations
}

// finishedReaders names the variables that init containers take from key. They do not run again.
func finishedReaders(spec *corev1.PodSpec, key Key) (fields []string) {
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
