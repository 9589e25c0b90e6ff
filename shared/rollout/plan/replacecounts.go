package plan

import (
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/rollout/assess"
)

// count fills in the counters from which status is written.
func (p *replacePlanner) count() {
	plan := &p.plan
	oldAtEnd := p.oldAtEndOfStep(p.allowed, p.limits.MaxSurge)
	plan.Withdrawn = len(p.withdrawn)
	plan.Left = min(len(p.old), oldAtEnd)
	plan.Due = len(p.old) - plan.Left
	serving := countFunc(p.old, func(pod *assess.Pod) bool { return pod.Available() || outOfService(pod) })
	plan.Serving = min(plan.Due, serving)

	missing := max(0, p.finalOnNewest()-len(p.onNewest))
	if p.Goal.Candidate != "" {
		plan.Due = max(plan.Due, p.allowed-len(p.onNewest))
		plan.Down = missing + countFunc(p.onNewest, func(pod *assess.Pod) bool { return !reliable(pod) })
		return
	}
	// Pods come and go while a workload stays held after a rejection. That is not the rollout's work.
	if startedAt := p.Status.StartedAt; startedAt != nil && !p.atRest() {
		plan.Down = missing + countFunc(p.onNewest, func(pod *assess.Pod) bool {
			return !reliable(pod) && !pod.Pod.CreationTimestamp.Before(startedAt)
		})
	}
}

func (p *replacePlanner) atRest() bool {
	stored := p.Input.Status
	sameGoal := stored.StableRevision == p.Status.StableRevision
	return sameGoal && (stored.Phase == refit.PhaseRolledBack || stored.Phase == refit.PhaseComplete)
}
