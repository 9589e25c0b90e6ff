package rules

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

func (r *replay) applyRoute(object *unstructured.Unstructured) {
	var route struct {
		Spec struct {
			Rules []struct {
				BackendRefs []struct {
					Name   string `json:"name"`
					Weight int64  `json:"weight"`
				} `json:"backendRefs"`
			} `json:"rules"`
		} `json:"spec"`
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &route)
	if err != nil || len(route.Spec.Rules) != 1 {
		r.report(SameEnd, "HTTPRoute %s does not have just one rule", object.GetName())
		return
	}
	c := r.canary
	c.weights = map[string]int64{}
	for _, backend := range route.Spec.Rules[0].BackendRefs {
		c.weights[backend.Name] = backend.Weight
	}
	weight := c.weights[c.CanaryService()]
	c.steps[weight] = true
	if limit := slices.Max(c.Spec.Analysis.StepWeights); weight > int64(limit) && !c.promoted() {
		r.report(NeedsVerdict, "the canary has a weight of %d, and its last step is %d", weight, limit)
	}
}

// checkTraffic checks that every Service with a weight has a pod to serve it. A pod that has failed by itself still
// counts, since Refit could not have foreseen that.
func (r *replay) checkTraffic() {
	for service, weight := range r.canary.weights {
		selector := r.canary.selectors[service]
		selected := func(p *pod) bool {
			return len(selector) > 0 && p.served && p.DeletionTimestamp == nil &&
				selector.AsSelector().Matches(labels.Set(p.Labels))
		}
		if weight > 0 && r.count(selected) == 0 {
			r.report(Budgets, "Service %s has a weight of %d and no ready pod", service, weight)
		}
	}
}
