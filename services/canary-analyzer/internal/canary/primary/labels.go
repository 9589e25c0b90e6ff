package primary

import (
	"cmp"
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

// Copyable returns all of an object's labels or annotations but those by which a controller or a deployment tool knows
// that one object. It is for a copy that does not work without them.
func Copyable(all map[string]string) map[string]string {
	copyable := withoutFlux(all)
	maps.DeleteFunc(copyable, func(key, _ string) bool {
		domain, _, _ := strings.Cut(key, "/")
		return isBookkeeping(key) || slices.Contains([]string{"helm.sh", "meta.helm.sh", "argocd.argoproj.io"}, domain)
	})
	return copyable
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
	// Primary is the primary's. A selector is immutable, so it stays even if the target is created again with another.
	Primary *metav1.LabelSelector
}

// Identify finds that label in a target's selector. primarySelector is nil if there is no primary yet.
func (r Rules) Identify(target workload.Workload, primarySelector *metav1.LabelSelector) (Identity, error) {
	for _, key := range r.SelectorLabels {
		if value, found := target.Selector.MatchLabels[key]; found {
			identity := Identity{Key: key, Value: value, Selector: target.Selector}
			identity.Primary = cmp.Or(primarySelector, identity.newPrimarySelector())
			return identity, nil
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

// PrimaryLabels returns the labels of the primary's pods, given those of a revision's template.
func (i Identity) PrimaryLabels(template map[string]string) labels.Set {
	return labels.Merge(labels.Merge(withoutFlux(template), i.Label(flagger.PrimarySuffix)), i.Primary.MatchLabels)
}

// PrimaryMatchLabels selects the primary's pods while they have any of these templates' labels. A selector that Flagger
// chose has only one label, so the others of the target's selector are added where every template has them.
func (i Identity) PrimaryMatchLabels(templates ...map[string]string) labels.Set {
	shared := maps.Clone(i.Selector.MatchLabels)
	maps.DeleteFunc(shared, func(key, value string) bool {
		return key == i.Key || slices.ContainsFunc(templates, func(each map[string]string) bool { return each[key] != value })
	})
	return labels.Merge(shared, i.Primary.MatchLabels)
}

func (i Identity) newPrimarySelector() *metav1.LabelSelector {
	onOurLabel := func(term metav1.LabelSelectorRequirement) bool { return term.Key == i.Key }
	return &metav1.LabelSelector{
		MatchLabels:      labels.Merge(i.Selector.MatchLabels, i.Label(flagger.PrimarySuffix)),
		MatchExpressions: slices.DeleteFunc(i.Selector.DeepCopy().MatchExpressions, onOurLabel),
	}
}
