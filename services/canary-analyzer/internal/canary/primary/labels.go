package primary

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
	"refit.dev/shared/workload"
)

// Rules are the operator's settings for the labels of every primary.
type Rules struct {
	// SelectorLabels lists the labels that may distinguish the primary's pods from the target's. The first that a
	// target's selector has is used.
	SelectorLabels []string
	// Prefixes selects the labels and annotations that are copied to the primary's objects. * selects all.
	Prefixes []string
}

// Included returns those of an object's labels or annotations that the primary's copy of it gets.
func (r Rules) Included(all map[string]string) map[string]string {
	included := withoutFlux(all)
	maps.DeleteFunc(included, func(key, _ string) bool { return isBookkeeping(key) || !r.selects(key) })
	return included
}

func (r Rules) selects(key string) bool {
	return slices.ContainsFunc(r.Prefixes, func(prefix string) bool {
		return prefix == "*" || strings.HasPrefix(key, prefix)
	})
}

// isBookkeeping reports whether a key holds some controller's record of one object, and so would be wrong on a copy.
func isBookkeeping(key string) bool {
	return strings.HasPrefix(key, "refit.dev/") ||
		strings.HasPrefix(key, "deployment.kubernetes.io/") ||
		key == corev1.LastAppliedConfigAnnotation ||
		key == appsv1.DeprecatedTemplateGeneration
}

// withoutFlux drops the keys by which Flux recognises its objects. Flux would take a copy that has them for one that
// was removed from Git, and delete it.
func withoutFlux(all map[string]string) map[string]string {
	kept := maps.Clone(all)
	maps.DeleteFunc(kept, func(key, _ string) bool { return strings.Contains(key, "toolkit.fluxcd.io") })
	return kept
}

// Identity is the label that distinguishes a target's pods from its primary's, such as app: web. On the primary's
// pods its value ends in -primary.
type Identity struct {
	Key, Value string
	// Selector is the target's selector.
	Selector *metav1.LabelSelector
}

// Identify finds that label in a target's selector.
func (r Rules) Identify(target workload.Workload) (Identity, error) {
	for _, key := range r.SelectorLabels {
		if value, found := target.Selector.MatchLabels[key]; found {
			return Identity{Key: key, Value: value, Selector: target.Selector}, nil
		}
	}
	const format = "The selector of %s has none of the labels %s. See --selector-labels."
	return Identity{}, conditions.StalledError{
		Reason:  "NoSelectorLabel",
		Message: fmt.Sprintf(format, target, strings.Join(r.SelectorLabels, ", ")),
	}
}

// Label returns the one label, with a suffix on its value. Flagger's Services select by this alone, and so can also
// match the pods of another instance of the same app.
func (i Identity) Label(suffix string) map[string]string {
	return labels.Set{i.Key: i.Value + suffix}
}

// MatchLabels returns all the labels of the target's selector, with a suffix on the value of the one.
func (i Identity) MatchLabels(suffix string) map[string]string {
	return labels.Merge(i.Selector.MatchLabels, i.Label(suffix))
}

// PrimarySelector is the selector of a new primary.
func (i Identity) PrimarySelector() *metav1.LabelSelector {
	onOurLabel := func(term metav1.LabelSelectorRequirement) bool { return term.Key == i.Key }
	return &metav1.LabelSelector{
		MatchLabels:      i.MatchLabels(flagger.PrimarySuffix),
		MatchExpressions: slices.DeleteFunc(i.Selector.DeepCopy().MatchExpressions, onOurLabel),
	}
}
