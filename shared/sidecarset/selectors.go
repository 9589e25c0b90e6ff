package sidecarset

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kruise "refit.dev/shared/api/kruise/v1beta1"
)

// NamespaceSelector returns the selector for a SidecarSet's namespaces, from spec.namespace or spec.namespaceSelector.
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

// SelectorRequirements returns a selector's matchLabels and matchExpressions as one list, in a fixed order.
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

// satisfiable reports whether one label can meet all these requirements on its key, with some value or by being absent.
func satisfiable(requirements []metav1.LabelSelectorRequirement) bool {
	find := func(operator metav1.LabelSelectorOperator) int {
		return slices.IndexFunc(requirements, func(r metav1.LabelSelectorRequirement) bool { return r.Operator == operator })
	}
	in := find(metav1.LabelSelectorOpIn)
	if find(metav1.LabelSelectorOpDoesNotExist) >= 0 {
		return in < 0 && find(metav1.LabelSelectorOpExists) < 0
	}
	// Without an In, there is always a value that no NotIn lists.
	if in < 0 {
		return true
	}
	return slices.ContainsFunc(requirements[in].Values, func(value string) bool { return allAllow(requirements, value) })
}

func allAllow(requirements []metav1.LabelSelectorRequirement, value string) bool {
	for _, requirement := range requirements {
		listed := slices.Contains(requirement.Values, value)
		mustBeListed := requirement.Operator == metav1.LabelSelectorOpIn
		if requirement.Operator != metav1.LabelSelectorOpExists && listed != mustBeListed {
			return false
		}
	}
	return true
}
