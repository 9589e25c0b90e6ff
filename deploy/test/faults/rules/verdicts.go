package rules

import (
	"slices"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// applyVerdict records how many pods a verdict allows. It reads the GateRun, where verdicts are stored first, so that
// it does not depend on the status of the rollout under test. A rejection does not lower the number, because the
// rollout may not have received it yet.
func (r *replay) applyVerdict(run *refit.GateRun) {
	verdict := run.Status.Verdict
	for _, rollout := range r.rollouts() {
		if verdict == nil || rollout.uid != run.Spec.Rollout.UID {
			continue
		}
		if verdict.Action == refit.ActionPromote {
			rollout.promote()
		}
		rollout.allowed = max(rollout.allowed, int(verdict.Pods))
	}
}

// checkAllowed checks a pod that has just got its images from these rollouts. No more pods may have a gated rollout's
// candidate than its verdicts allow.
func (r *replay) checkAllowed(given *pod, from []*rollout) {
	for _, rollout := range from {
		hasCandidate := func(p *pod) bool {
			notPromoted := func(image string) bool { return !rollout.promoted[image] }
			for container := range rollout.images {
				if slices.ContainsFunc(rollout.working(p, container), notPromoted) && p.DeletionTimestamp == nil {
					return true
				}
			}
			return false
		}
		if count := r.count(hasCandidate); rollout.gated && hasCandidate(given) && count > rollout.allowed {
			r.report(NeedsVerdict, "with %s, %d pods have the candidate of %s, and verdicts allow %d",
				given.Name, count, rollout.kind, rollout.allowed)
		}
	}
}
