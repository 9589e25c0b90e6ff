package rules

import (
	"slices"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// applyVerdict takes verdicts from the GateRun, where they are saved first, and not from the status of
// the rollout that they bind. A rejection lowers nothing: the rollout may not have heard of it yet.
func (r *replay) applyVerdict(run *refit.GateRun) {
	verdict := run.Status.Verdict
	for _, rollout := range r.rollouts() {
		if verdict == nil || rollout.uid != run.Spec.Rollout.UID {
			continue
		}
		if verdict.Action == refit.ActionPromote {
			rollout.prove()
		}
		rollout.allowed = max(rollout.allowed, int(verdict.Pods))
	}
}

// checkProven judges a pod that has just got its images from these rollouts.
func (r *replay) checkProven(given *pod, from []*rollout) {
	for _, rollout := range from {
		unproven := func(p *pod) bool {
			for container := range rollout.images {
				if slices.ContainsFunc(rollout.working(p, container), func(image string) bool { return !rollout.proven[image] }) &&
					p.DeletionTimestamp == nil {
					return true
				}
			}
			return false
		}
		if count := r.count(unproven); rollout.gated && unproven(given) && count > rollout.allowed {
			r.report(
				OnlyProven,
				"with %s, %d pods have an unproven image of %s, and verdicts allow %d",
				given.Name,
				count,
				rollout.kind,
				rollout.allowed,
			)
		}
	}
}
