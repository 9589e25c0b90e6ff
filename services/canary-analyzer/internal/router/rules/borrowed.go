package rules

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"refit.dev/services/canary-analyzer/internal/router"
	"refit.dev/services/canary-analyzer/internal/router/document"
)

// borrowedAnnotation holds the loans on a user's route, by the name of their list.
const borrowedAnnotation = "refit.dev/borrowed"

// loan is one of the user's rules, before and after Refit changed it.
type loan struct {
	Before document.Node `json:"before"`
	After  document.Node `json:"after"`
	// Added holds the keys of the rules that were put before it, for an audience or a cookie.
	Added []string `json:"added,omitempty"`
}

// borrow returns a user's route with a split carried out on the rules that lead to the app.
func (r route) borrow(live *unstructured.Unstructured, split router.Split) (document.Node, error) {
	edited := r.giveBack(live)
	spec, loans := document.Child(edited, "spec"), map[string][]loan{}
	for _, field := range r.Rules {
		var rules []document.Node
		for _, rule := range r.rules(spec, field) {
			if r.backend(rule, r.canary.ServiceName()) == nil && !r.splits(rule) {
				rules = append(rules, rule)
				continue
			}
			expanded, err := r.expand(field, rule, split)
			if err != nil {
				return nil, err
			}
			last := len(expanded) - 1
			taken := loan{Before: rule, After: expanded[last]}
			for _, added := range expanded[:last] {
				taken.Added = append(taken.Added, r.key(added))
			}
			rules, loans[field] = append(rules, expanded...), append(loans[field], taken)
		}
		r.setRules(spec, field, rules)
	}
	if len(loans) == 0 {
		return nil, document.Conflict(live, "is not the Canary's, and has no backend for Service "+r.canary.ServiceName())
	}
	if alike(edited, live.Object) {
		return live.Object, nil
	}
	document.Remember(edited, borrowedAnnotation, loans)
	return edited, nil
}

// giveBack returns a user's route without Refit's changes, but with those that the user has made since.
func (r route) giveBack(live *unstructured.Unstructured) document.Node {
	edited := document.Clone(live.Object)
	loans, _ := document.Recall[map[string][]loan](live, borrowedAnnotation)
	document.Forget(edited, borrowedAnnotation)
	spec := document.Child(edited, "spec")
	for field, open := range loans {
		rules := slices.DeleteFunc(r.rules(spec, field), func(rule document.Node) bool {
			return r.splits(rule) &&
				slices.ContainsFunc(open, func(l loan) bool { return slices.Contains(l.Added, r.key(rule)) })
		})
		// Rules are known by their matches. Those whose matches the user has edited are paired in order.
		settled := make([]bool, len(rules))
		for _, byMatches := range []bool{true, false} {
			for i, rule := range rules {
				at := slices.IndexFunc(open, func(l loan) bool {
					return r.key(l.After) == r.key(rule) ||
						(!byMatches && r.splits(l.After) == r.splits(rule) && r.find(rules, l.After) < 0)
				})
				if at >= 0 && !settled[i] && r.hasPrimary(rule) {
					rules[i], settled[i] = r.repay(open[at], rule), true
					open = slices.Delete(open, at, at+1)
				}
			}
		}
		r.setRules(spec, field, rules)
	}
	return edited
}

// repay undoes a loan on a rule, by making the user's later edits to the rule as it was before.
func (r route) repay(taken loan, live document.Node) document.Node {
	if document.Encode(live) == document.Encode(taken.After) {
		return taken.Before
	}
	rule := r.Lists.Merge(document.Changed(taken.After, taken.Before), document.Changed(taken.Before, taken.After), live)
	original := r.backend(taken.Before, r.canary.ServiceName())
	if original == nil {
		return rule
	}
	// The primary's backend stands for the app's, so an edit of its port or filters is kept.
	written, current := r.backend(taken.After, r.canary.PrimaryService()), r.backend(live, r.canary.PrimaryService())
	app := r.Lists.Merge(document.Changed(written, original), document.Changed(original, written), current)
	backends := slices.DeleteFunc(document.List(live, r.Backends), r.leadsTo(r.canary.CanaryService()))
	backends[slices.IndexFunc(backends, r.leadsTo(r.canary.PrimaryService()))] = app
	document.SetList(rule, r.Backends, backends)
	return rule
}
