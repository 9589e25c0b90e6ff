// Package selectors reasons about label selectors themselves, with no object to try them on.
package sidecarset

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kruise "refit.dev/shared/api/kruise/v1beta1"
)

// NamespaceSelector returns the selector for a set's namespaces, however the set spells it.
func NamespaceSelector(spec *kruise.SidecarSetSpec) *metav1.LabelSelector {
	switch {
	case spec.Namespace != "":
		return &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: spec.Namespace}}
	case spec.NamespaceSelector != nil:
		return spec.NamespaceSelector
	default:
		return &metav1.LabelSelector{}
	}
}

// SelectorRequirements returns all that a selector asks, matchLabels included, in a fixed order.
func SelectorRequirements(selector *metav1.LabelSelector) []metav1.LabelSelectorRequirement {
	var all []metav1.LabelSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		all = append(
			all,
			metav1.LabelSelectorRequirement{
				Key:      key,
				Operator: metav1.LabelSelectorOpIn,
				Values:   []string{selector.MatchLabels[key]},
			},
		)
	}
	return append(all, selector.MatchExpressions...)
}

// SelectorsOverlap reports whether some set of labels matches both selectors. A nil selector matches nothing.
func SelectorsOverlap(a, b *metav1.LabelSelector) bool {
	if a == nil || b == nil {
		return false
	}
	byKey := map[string][]metav1.LabelSelectorRequirement{}
	for _, requirement := range append(SelectorRequirements(a), SelectorRequirements(b)...) {
		byKey[requirement.Key] = append(byKey[requirement.Key], requirement)
	}
	for _, requirements := range byKey {
		if !satisfiable(requirements) {
			return false
		}
	}
	return true
}

// satisfiable looks for a value of one label that meets every requirement on it.
func satisfiable(requirements []metav1.LabelSelectorRequirement) bool {
	find := func(operator metav1.LabelSelectorOperator) int {
		return slices.IndexFunc(requirements, func(r metav1.LabelSelectorRequirement) bool { return r.Operator == operator })
	}
	in := find(metav1.LabelSelectorOpIn)
	if find(metav1.LabelSelectorOpDoesNotExist) >= 0 {
		return in < 0 && find(metav1.LabelSelectorOpExists) < 0
	}
	return in < 0 || slices.ContainsFunc(requirements[in].Values, func(value string) bool {
		return !slices.ContainsFunc(requirements, func(r metav1.LabelSelectorRequirement) bool {
			return r.Operator != metav1.LabelSelectorOpExists &&
				slices.Contains(r.Values, value) != (r.Operator == metav1.LabelSelectorOpIn)
		})
	})
}
