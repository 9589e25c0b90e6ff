// Package selecting keeps working the user's objects that select the target's pods. The primary's pods have another
// value for one label, such as app: web-primary, so those objects would not select the pods that serve.
//
//	Services                                      are pointed at the primary     survey.go
//	PodDisruptionBudgets and PodMonitors          get a copy for the primary     survey.go
//	NetworkPolicies, by their pods or their peers get a copy for the primary     networkpolicy.go
//	Other policies, and those of other namespaces keep the Canary from starting  foreign.go
//
// SidecarSets need nothing here, since package sidecarset matches a primary's pods by their target's labels.
package selecting

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// App is the labels of a Canary's pods.
type App struct {
	Namespace string
	// Target names the user's workload.
	Target refit.TargetReference
	// StableTemplate is the stable revision's, and LatestTemplate is the target's present one.
	StableTemplate, LatestTemplate *corev1.PodTemplateSpec
	// Stable is what the primary's pods would have if they were the target's, and Primary is what they do have.
	Stable, Primary labels.Set
	// TargetSelector is what every pod of the target has, and PrimarySelector is what every pod of the primary has.
	TargetSelector, PrimarySelector labels.Set

	// following is set while judging an object that already follows the primary.
	following bool
}

// loses reports whether a selector is meant for the app's pods, and does not match the primary's.
//
// A new selector that matches only a candidate's template, such as app: web with version: v2, is meant for that
// candidate. One that asks only for labels of the target's own selector is the app's, since a release may have changed
// both. And one that already follows the primary stays the app's when a release changes its other labels.
func (a App) loses(selector *metav1.LabelSelector) bool {
	if matches(selector, a.Primary) {
		return false
	}
	all := requirements(selector)
	onOwnLabels := slices.DeleteFunc(slices.Clone(all), func(term labels.Requirement) bool {
		return !a.TargetSelector.Has(term.Key())
	})
	own := labels.NewSelector().Add(onOwnLabels...)
	picksTarget := own.Matches(a.TargetSelector) && !own.Matches(a.Primary)
	return matches(selector, a.Stable) || (picksTarget && (a.following || len(onOwnLabels) == len(all)))
}

// gains reports whether a selector leaves the app's pods out, as app notin (web) does, and matches the primary's.
func (a App) gains(selector *metav1.LabelSelector) bool {
	return matches(selector, a.Primary) && !matches(selector, a.Stable) && !a.names(selector)
}

// names reports whether a selector was written for the primary: it matches its pods by a value that only they have.
func (a App) names(selector *metav1.LabelSelector) bool {
	hasPrimarysValue := func(term labels.Requirement) bool {
		value := a.Primary[term.Key()]
		return value != a.Stable[term.Key()] && slices.Contains(term.ValuesUnsorted(), value)
	}
	return matches(selector, a.Primary) && slices.ContainsFunc(requirements(selector), hasPrimarysValue)
}

// onlyMatchesTarget reports whether a selector asks for every label of the target's own, and so matches no other
// workload's pods.
func (a App) onlyMatchesTarget(selector *metav1.LabelSelector) bool {
	return labels.SelectorFromSet(a.TargetSelector).Matches(labels.Set(selector.MatchLabels))
}

// primarySelector matches the primary's pods and no others.
func (a App) primarySelector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: a.PrimarySelector}
}

// matches is false for a selector that is absent or not valid.
func matches(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(set)
}

func requirements(selector *metav1.LabelSelector) labels.Requirements {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return nil
	}
	terms, _ := parsed.Requirements()
	return terms
}

// selectorAt reads a label selector in an object's spec. It returns nil if there is none.
func selectorAt(object *unstructured.Unstructured, field string) *metav1.LabelSelector {
	raw, found, _ := unstructured.NestedMap(object.Object, "spec", field)
	var selector metav1.LabelSelector
	if !found || runtime.DefaultUnstructuredConverter.FromUnstructured(raw, &selector) != nil {
		return nil
	}
	return &selector
}

// NotKept is an object that selects or scales the target, and that Refit cannot make work for the primary.
type NotKept struct {
	// Object is <kind>/<name>, or <kind>/<namespace>/<name> for one in another namespace.
	Object string
	// Cause goes on from the object's name, and says what the user can do.
	Cause string
}

func (n NotKept) String() string { return n.Object + " " + n.Cause }

// nameOf names an object as the annotation refit.dev/leave-alone does.
func (a App) nameOf(kind string, object metav1.Object) string {
	if object.GetNamespace() != a.Namespace {
		return kind + "/" + object.GetNamespace() + "/" + object.GetName()
	}
	return kind + "/" + object.GetName()
}

// primaryOnly is the labels that differ on the primary's pods, for messages.
func (a App) primaryOnly() string {
	differing := maps.Clone(a.Primary)
	maps.DeleteFunc(differing, func(key, value string) bool { return a.Stable[key] == value })
	return differing.String()
}
