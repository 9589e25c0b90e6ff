package rules

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// checkDisruptionBudgets checks that taking a pod down left enough pods for each PodDisruptionBudget. It counts the
// pods itself: Refit writes to the budget's status, so a bug in Refit could make that status wrong too.
func (r *replay) checkDisruptionBudgets(taken *pod) {
	for _, budget := range r.budgets {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err != nil || !selector.Matches(labels.Set(taken.Labels)) {
			continue
		}
		var needed int
		if budget.Spec.MaxUnavailable != nil {
			needed = r.workload.replicas - scaled(budget.Spec.MaxUnavailable, r.workload.replicas)
		} else {
			needed = scaled(budget.Spec.MinAvailable, r.workload.replicas)
		}
		left := r.count(func(p *pod) bool { return p.serving() && selector.Matches(labels.Set(p.Labels)) })
		if left < needed {
			r.report(Budgets, "taking %s left %d pods, and PodDisruptionBudget %s needs %d",
				taken.Name, left, budget.Name, needed)
		}
	}
}

// checkRolloutBudgets checks the rollouts that have just changed a pod's images. Each must stay within its
// maxUnavailable, and must not change a pod that is restarting for the other rollout.
func (r *replay) checkRolloutBudgets(changed *pod, updaters []*rollout) {
	for _, updater := range updaters {
		for _, other := range r.rollouts() {
			if other != updater && changed.restartingFor(other) {
				r.report(Budgets, "%s changed %s while it was restarting for %s", updater.kind, changed.Name, other.kind)
			}
		}
		if updater.maxUnavailable == nil || !changed.taken {
			continue
		}
		down := r.count(func(p *pod) bool { return p.taken && p.DeletionTimestamp == nil && p.restartingFor(updater) })
		if limit := scaled(updater.maxUnavailable, r.workload.replicas); down > limit {
			r.report(Budgets, "with %s, %s has %d pods down, and its maxUnavailable is %d",
				changed.Name, updater.kind, down, limit)
		}
	}
}
