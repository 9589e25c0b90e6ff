package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// prioritize sorts pods by OpenKruise's priority strategy, keeping the order of those that it does not tell apart.
// https://github.com/openkruise/kruise/blob/76e5ddc94b78de31fc8dd8dca173ac36b346330f/apis/apps/pub/update_priority.go
func prioritize[P any](pods []P, labelsOf func(P) labels.Set, strategy *refit.PriorityStrategy) {
	if strategy == nil {
		return
	}
	selectors := make([]labels.Selector, len(strategy.WeightPriority))
	for i := range selectors {
		selector, err := metav1.LabelSelectorAsSelector(&strategy.WeightPriority[i].MatchSelector)
		if err != nil {
			selector = labels.Nothing()
		}
		selectors[i] = selector
	}
	type ranked struct {
		pod                   P
		weight, level, number int
	}
	ranks := make([]ranked, len(pods))
	for i, pod := range pods {
		rank, set := ranked{pod: pod}, labelsOf(pod)
		for j, selector := range selectors {
			if selector.Matches(set) {
				rank.weight += int(strategy.WeightPriority[j].Weight)
			}
		}
		rank.level, rank.number = level(set, strategy.OrderPriority)
		ranks[i] = rank
	}
	slices.SortStableFunc(ranks, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.level, b.level), cmp.Compare(b.number, a.number))
	})
	for i := range ranks {
		pods[i] = ranks[i].pod
	}
}

// level finds the first of the keys that the pod has, and the number that its value ends in. A pod
// with none of them comes after all the others.
func level(set labels.Set, terms []refit.OrderTerm) (level, number int) {
	for i, term := range terms {
		if value, found := set[term.OrderedKey]; found {
			number, _ = strconv.Atoi(value[len(strings.TrimRight(value, "0123456789")):])
			return i, number
		}
	}
	return len(terms), 0
}
