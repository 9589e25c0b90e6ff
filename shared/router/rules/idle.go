package rules

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"refit.dev/shared/router/document"
)

// idlePrimaryAnnotation has the primary's backend while a route with OmitIdle leaves it out. The primary may have no
// pods while the canary has all the traffic. The backend is stored whole, since others may have added fields to it.
const idlePrimaryAnnotation = "refit.dev/idle-primary"

// withoutIdlePrimary returns a route in the form in which it is stored.
func (r route) withoutIdlePrimary(object document.Node) document.Node {
	stored := document.Clone(object)
	for _, rule := range r.rulesOf(stored, r.Rules[0]) {
		primary := r.backend(rule, r.canary.PrimaryService())
		if r.OmitIdle && r.splits(rule) && r.weight(primary) == 0 {
			document.SetAnnotation(stored, idlePrimaryAnnotation, primary)
			r.removeBackend(rule, r.canary.PrimaryService())
		}
	}
	return stored
}

// withIdlePrimary returns a copy of a stored route in the form that the rest of this package works on, in which a rule
// that leads to the canary also has the primary.
func (r route) withIdlePrimary(stored *unstructured.Unstructured) *unstructured.Unstructured {
	live := stored.DeepCopy()
	primary, found := document.GetAnnotation[document.Node](live, idlePrimaryAnnotation)
	if !found {
		return live
	}
	document.RemoveAnnotations(live.Object, idlePrimaryAnnotation)
	for _, rule := range r.rulesOf(live.Object, r.Rules[0]) {
		backends := document.List(rule, r.Backends)
		if at := slices.IndexFunc(backends, r.leadsTo(r.canary.CanaryService())); at >= 0 && !r.hasPrimary(rule) {
			document.SetList(rule, r.Backends, slices.Insert(backends, at, primary))
		}
	}
	return live
}
