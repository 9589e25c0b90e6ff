package rules

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// HookLabel is the mark of a workload's inPlaceUpdate hook, if it has one.
const HookLabel = "example.com/in-service"

// disruptionBudget is the latest version of a PodDisruptionBudget.
type disruptionBudget struct {
	*policyv1.PodDisruptionBudget
	// failed has the pods that have failed by themselves, if the status counts none of them as healthy.
	failed []*pod
}

// applyBudget notes, on each pod that has just been reserved, which failures the one who reserved it could know of. A
// pod can always fail between a controller's read of the budget and its write, so later failures are excused.
func (r *replay) applyBudget(object *policyv1.PodDisruptionBudget) {
	before, next := r.budgets[object.UID], disruptionBudget{PodDisruptionBudget: object}
	var healthy int32
	for _, p := range r.pods {
		if p.failed() {
			next.failed = append(next.failed, p)
		}
		switch {
		case !next.reserves(p):
			p.knownFailures, p.reservedWhileStarting = nil, false
			if p.up() {
				healthy++
			}
		case !before.reserves(p):
			p.knownFailures, p.reservedWhileStarting = before.failed, !p.served
		}
	}
	if object.Status.CurrentHealthy > healthy {
		next.failed = nil
	}
	r.budgets[object.UID] = next
}

func (b disruptionBudget) reserves(p *pod) bool {
	if b.PodDisruptionBudget == nil {
		return false
	}
	_, found := b.Status.DisruptedPods[p.Name]
	return found
}

// checkHook checks that a pod on a stable image was taken down for an update only after its hook had released it.
func (r *replay) checkHook(taken *pod) {
	onStable := !slices.ContainsFunc(taken.Spec.Containers, func(container corev1.Container) bool {
		return r.inPlace.owns(container.Name) && !r.inPlace.promoted[container.Image]
	})
	if _, marked := taken.Labels[HookLabel]; marked && onStable && taken.DeletionTimestamp == nil {
		r.report(Budgets, "%s was taken down before its lifecycle hook had released it", taken.Name)
	}
}

// checkDisruptionBudgets checks that taking a pod down left enough pods for each PodDisruptionBudget. It counts the
// pods itself: Refit writes to the budget's status, so a bug in Refit could make that status wrong too.
func (r *replay) checkDisruptionBudgets(taken *pod) {
	// A pod that is down needs no disruption for its update, and may happen to come back before that has stopped it.
	if taken.reservedWhileStarting || slices.Contains(taken.knownFailures, taken) {
		return
	}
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
		left := r.count(func(p *pod) bool {
			overlooked := p.failed() && slices.Contains(taken.knownFailures, p)
			return p.serving() && !overlooked && selector.Matches(labels.Set(p.Labels))
		})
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
