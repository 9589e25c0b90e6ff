package sidecarset

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Selects reports whether one of a SidecarSet's pod selectors selects a pod.
func Selects(selector labels.Selector, pod metav1.Object) bool {
	return selector.Matches(LabelsFor(selector, pod))
}

// LabelsFor returns the labels that a SidecarSet's pod selector is evaluated against. Callers must not modify them.
//
// For most pods those are the pod's own. But a pod of a Canary's primary has a label such as app=web-primary where the
// target's pods have app=web, and would lose the sidecars that were meant for the app. So it is given the target's
// values. A selector that names one of the primary's own values was written to tell the two apart, as users of Flagger
// do, and gets the pod's own labels.
//
// The CEL program of the injector's fallback webhooks has to agree with this function.
func LabelsFor(selector labels.Selector, pod metav1.Object) labels.Set {
	own, target := pod.GetLabels(), targetLabels(pod)
	if len(target) == 0 {
		return own
	}
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		if key := requirement.Key(); target.Has(key) && slices.Contains(requirement.ValuesUnsorted(), own[key]) {
			return own
		}
	}
	merged := maps.Clone(own)
	maps.Copy(merged, target)
	return merged
}

// targetLabels reads refit.TargetLabelsAnnotation. Anyone can write that on a pod, so it skips an entry that is not one
// key and one value, that names a label which the pod lacks, or that repeats a key.
func targetLabels(pod metav1.Object) labels.Set {
	annotation := pod.GetAnnotations()[refit.TargetLabelsAnnotation]
	if annotation == "" {
		return nil
	}
	own, target := labels.Set(pod.GetLabels()), labels.Set{}
	for entry := range strings.SplitSeq(annotation, ",") {
		if pair := strings.Split(entry, "="); len(pair) == 2 && own.Has(pair[0]) && !target.Has(pair[0]) {
			target[pair[0]] = pair[1]
		}
	}
	return target
}

// ListSelector returns a selector with which the API server lists every pod that a SidecarSet's selector selects, and
// some others. The API server cannot see the target's values on a primary's pods, so this asks only which labels exist.
func ListSelector(selector *metav1.LabelSelector) *metav1.LabelSelector {
	if selector == nil {
		return nil
	}
	wider := &metav1.LabelSelector{}
	for _, requirement := range SelectorRequirements(selector) {
		if requirement.Operator == metav1.LabelSelectorOpIn {
			requirement.Operator, requirement.Values = metav1.LabelSelectorOpExists, nil
		}
		if requirement.Operator != metav1.LabelSelectorOpNotIn {
			wider.MatchExpressions = append(wider.MatchExpressions, requirement)
		}
	}
	return wider
}
