// Package primary derives the stable version's pods from a revision of the target's. It is pure.
package primary

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"refit.dev/services/canary-analyzer/internal/canary/configs"
	"refit.dev/services/canary-analyzer/internal/canary/frozen"
	"refit.dev/services/canary-analyzer/internal/reference"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/workload"
)

// Rules are the operator's.
type Rules struct {
	// SelectorLabels lists the labels that may tell the primary's pods from the canary's, in order.
	SelectorLabels []string
	// Prefixes are those of the labels and annotations that copies get. * is all.
	Prefixes []string
}

// Included returns the labels or annotations that a copy gets.
func (r Rules) Included(all map[string]string) map[string]string {
	included := withoutFlux(all)
	maps.DeleteFunc(included, func(key, _ string) bool {
		return strings.HasPrefix(key, "refit.dev/") || key == corev1.LastAppliedConfigAnnotation ||
			strings.HasPrefix(key, "deployment.kubernetes.io/") ||
			key == appsv1.DeprecatedTemplateGeneration ||
			!slices.ContainsFunc(r.Prefixes, func(prefix string) bool { return prefix == "*" || strings.HasPrefix(key, prefix) })
	})
	return included
}

// withoutFlux drops the keys by which Flux would take a copy for its own, and prune it.
func withoutFlux(all map[string]string) map[string]string {
	kept := maps.Clone(all)
	maps.DeleteFunc(kept, func(key, _ string) bool { return strings.Contains(key, "toolkit.fluxcd.io") })
	return kept
}

// Identity is how a target's pods are told from its primary's: by one label, which there ends in -primary.
type Identity struct {
	Key, Value string
	// Selector is the target's.
	Selector *metav1.LabelSelector
}

// Identify finds that label in a target's selector.
func (r Rules) Identify(target workload.Workload) (Identity, error) {
	for _, key := range r.SelectorLabels {
		if value, found := target.Selector.MatchLabels[key]; found {
			return Identity{Key: key, Value: value, Selector: target.Selector}, nil
		}
	}
	return Identity{}, reference.Unusable{Reason: "NoSelectorLabel", Message: fmt.Sprintf(
		"The selector of %s has none of the labels %s. See --selector-labels.", target, strings.Join(r.SelectorLabels, ", "))}
}

// Labels returns what a Service selects the target's pods by, with a suffix for the primary's. Flagger's
// Services select by the one label alone, and so can catch the pods of another instance of the same app.
func (i Identity) Labels(suffix string, alone bool) map[string]string {
	own := labels.Set{i.Key: i.Value + suffix}
	if alone {
		return own
	}
	return labels.Merge(i.Selector.MatchLabels, own)
}

// PrimarySelector is that of a new primary.
func (i Identity) PrimarySelector() *metav1.LabelSelector {
	return &metav1.LabelSelector{
		MatchLabels: i.Labels(flagger.PrimarySuffix, false),
		MatchExpressions: slices.DeleteFunc(
			i.Selector.DeepCopy().MatchExpressions,
			func(term metav1.LabelSelectorRequirement) bool { return term.Key == i.Key },
		),
	}
}

// Unparked returns a target's template as its user wrote it.
func Unparked(template *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	own := template.DeepCopy()
	delete(own.Spec.NodeSelector, flagger.ParkingLabel)
	return own
}

// Template returns the primary's for a revision. It is the same every time, so writing it again restarts nothing.
func (i Identity) Template(canary string, from frozen.Revision) *corev1.PodTemplateSpec {
	template := from.Template.DeepCopy()
	template.Labels, template.Annotations = labels.Merge(
		withoutFlux(template.Labels),
		i.Labels(flagger.PrimarySuffix, true),
	), withoutFlux(
		template.Annotations,
	)
	i.rename(&template.Spec, i.Value, i.Value+flagger.PrimarySuffix)
	configs.UseCopies(&template.Spec, canary, from.Configs)
	return template
}

// Source works out the template that a primary was made from, and returns the names of its configs' copies.
// If that differs from the target's only in what copying changes, it is the target's.
func (i Identity) Source(
	made, target *corev1.PodTemplateSpec,
	rules Rules,
	name string,
) (*corev1.PodTemplateSpec, map[string]string) {
	source := made.DeepCopy()
	copies := configs.UseOriginals(&source.Spec, &target.Spec)
	source.Labels = labels.Merge(source.Labels, i.Labels("", true))
	delete(source.Annotations, "flagger-id")
	i.rename(&source.Spec, i.Value+flagger.PrimarySuffix, i.Value)
	// Flagger goes by the target's name instead, under any of the selector labels.
	for _, key := range rules.SelectorLabels {
		Identity{Key: key}.rename(&source.Spec, name+flagger.PrimarySuffix, name)
	}
	plain := func(template *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
		template = template.DeepCopy()
		template.Labels, template.Annotations = withoutFlux(template.Labels), withoutFlux(template.Annotations)
		// A primary can be restarted by hand.
		delete(template.Annotations, "kubectl.kubernetes.io/restartedAt")
		return template
	}
	if equality.Semantic.DeepEqual(plain(source), plain(target)) {
		return target, copies
	}
	return source, copies
}

// rename changes the label's value where a pod is placed by it, so that the primary's pods go by one another.
func (i Identity) rename(spec *corev1.PodSpec, from, to string) {
	var selectors []*metav1.LabelSelector
	for _, constraint := range spec.TopologySpreadConstraints {
		selectors = append(selectors, constraint.LabelSelector)
	}
	affinity := ptr.Deref(spec.Affinity, corev1.Affinity{})
	for _, terms := range []corev1.PodAffinity{ptr.Deref(affinity.PodAffinity, corev1.PodAffinity{}), corev1.PodAffinity(ptr.Deref(affinity.PodAntiAffinity, corev1.PodAntiAffinity{}))} {
		for _, term := range terms.RequiredDuringSchedulingIgnoredDuringExecution {
			selectors = append(selectors, term.LabelSelector)
		}
		for _, term := range terms.PreferredDuringSchedulingIgnoredDuringExecution {
			selectors = append(selectors, term.PodAffinityTerm.LabelSelector)
		}
	}
	for _, selector := range slices.DeleteFunc(selectors, func(selector *metav1.LabelSelector) bool { return selector == nil }) {
		if selector.MatchLabels[i.Key] == from {
			selector.MatchLabels[i.Key] = to
		}
		for _, term := range selector.MatchExpressions {
			if j := slices.Index(term.Values, from); j >= 0 && term.Key == i.Key {
				term.Values[j] = to
			}
		}
	}
}
