package plan

import (
	"slices"

	"refit.dev/shared/rollout/assess"
)

// recreate plans for the strategy Recreate. It takes every pod at once, as the workload asks, so a Gate's first
// step reaches them all, and no PodDisruptionBudget could allow it.
func (p *replacePlanner) recreate() {
	if p.Input.Limits.Partition > 0 && len(p.onNewest) == 0 {
		p.allowed, p.wanted = 0, 0
	}
	revision := p.Goal.Stable
	staying := p.old
	going := p.withdrawn
	if p.allowed > 0 {
		p.allowed = p.replicas
	}
	if p.wanted > 0 || len(p.onNewest) > 0 {
		p.wanted = p.replicas
		revision = p.Goal.Newest()
		staying = p.onNewest
		going = slices.Concat(p.withdrawn, p.old)
	}
	excess := unavailableFirst(staying)[:max(0, len(staying)-p.replicas)]
	for _, pod := range slices.Concat(going, excess) {
		p.remove(pod, false)
	}
	others := countFunc(p.Pods, func(pod *assess.Pod) bool { return pod.Revision != revision })
	othersGone := others == 0 && (p.limits.Terminating == 0 || len(staying) > 0)
	if othersGone {
		p.plan.Replacement.Add[revision] = max(0, p.replicas-len(staying))
	}
}
