package plan

import (
	"slices"

	"refit.dev/shared/rollout/assess"
	"refit.dev/shared/rollout/snapshot"
)

// roll plans a rolling update. oldAtEnd is how many old pods remain when this step is over. oldNow is how many have to
// stay for the moment, because too few new pods are available yet to take over from them.
//
// Take a Deployment with four replicas and a maxSurge of 1, whose Gate allows two candidate pods. oldAtEnd is 3, since
// one candidate is an extra pod. At first oldNow is 4, so a candidate is added and no pod is removed. Once that
// candidate is available, oldNow is 3: one old pod is removed, which makes room for the second candidate.
func (p *replacePlanner) roll() {
	mayBeDown := p.limits.MaxUnavailable
	surge := p.limits.MaxSurge
	if surge > 0 {
		unplaceable := p.countUnplaceable()
		mayBeDown = min(mayBeDown, unplaceable)
		surge -= min(surge, mayBeDown)
	}
	oldAtEnd := p.oldAtEndOfStep(p.wanted, surge)
	oldNow := max(oldAtEnd, p.replicas-p.limits.Unstarted-countFunc(p.onNewest, reliable)-mayBeDown)
	oldAtEnd = p.discountWithdrawn(oldAtEnd)
	oldNow = p.discountWithdrawn(oldNow)

	p.removeExcess(oldNow)
	for _, pod := range unavailableFirst(p.withdrawn) {
		p.tryRemove(pod, max(mayBeDown, p.limits.MaxUnavailable))
	}
	p.removeOld(oldAtEnd, oldNow, mayBeDown)
	p.addPods(oldNow)
}

// oldAtEndOfStep is how many old pods remain once onNewest pods run the newest revision. While a Gate judges a
// Deployment, candidates are extra pods as far as maxSurge allows, so that a bad one costs no capacity.
func (p *replacePlanner) oldAtEndOfStep(onNewest, surge int) int {
	remaining := p.replicas - onNewest
	if p.Goal.Gated() && p.limits.Identity == snapshot.Interchangeable {
		remaining += min(surge, onNewest)
	}
	// Unstarted pods would be old pods if they existed. They are left out, or the broken pod that blocks their creation
	// would never be replaced.
	return max(0, remaining-p.limits.Unstarted)
}

// discountWithdrawn returns how many old pods to ask for, out of the number that the plan would like to have. It
// subtracts one for each old pod that is down or missing while a pod of a withdrawn revision serves in its place.
//
// This matters when a fix follows a rejection, and new pods of the stable revision do not start either. The withdrawn
// pods cannot be removed until other pods serve. Asking for stable pods to replace them would fill maxSurge with pods
// that never become ready, and the fix would never get a pod.
func (p *replacePlanner) discountWithdrawn(old int) int {
	// Where a pod's replacement starts beside it, no pod stands in for another.
	if p.Goal.Candidate == "" || p.wanted == 0 || p.surgesOnNodes() {
		return old
	}
	available := func(pod *assess.Pod) bool { return pod.Available() }
	lacking := max(0, old-countFunc(p.old, available))
	return old - min(lacking, countFunc(p.withdrawn, available))
}

// removeExcess scales a Deployment down. Like any scale-down, that waits for no budget.
func (p *replacePlanner) removeExcess(oldNow int) {
	if p.limits.Identity != snapshot.Interchangeable {
		return
	}
	surge := min(p.limits.MaxSurge, len(p.onNewest), len(p.old)+len(p.withdrawn))
	if len(p.withdrawn) > 0 {
		surge = p.limits.MaxSurge
	}
	excess := len(p.Pods) - p.replicas - surge
	surplus := slices.Concat(
		unavailableFirst(p.withdrawn),
		unavailableFirst(p.onNewest)[:max(0, len(p.onNewest)-p.finalOnNewest())],
		unavailableFirst(p.old)[:max(0, len(p.old)-oldNow)],
		unavailableFirst(p.old),
	)
	for _, pod := range surplus {
		if excess > 0 && !p.going[pod] {
			p.remove(pod, false)
			excess--
		}
	}
}

// removeOld takes the pods that go forward.
func (p *replacePlanner) removeOld(oldAtEnd, oldNow, mayBeDown int) {
	staying := countFunc(p.old, p.stays)
	due := staying - oldAtEnd
	for _, pod := range p.oldInOrder() {
		if due <= 0 || p.Input.Limits.Paused {
			return
		}
		// An unavailable pod of an older candidate adds nothing, and a stable pod takes its place if one is needed.
		useless := !pod.Available() && pod.Revision != p.Goal.Stable
		inTurn := staying > oldNow || useless || p.surgesOnNodes()
		switch {
		case p.going[pod]:
			continue
		case inTurn && !p.limits.OnDelete && p.tryRemove(pod, mayBeDown):
			staying--
		case p.limits.Identity == snapshot.Ordinals:
			// No pod of a StatefulSet goes before the one ahead of it.
			p.plan.Replacement.Waiting = append(p.plan.Replacement.Waiting, pod)
			staying = 0
		case p.blocked(pod):
			continue
		default:
			p.plan.Replacement.Waiting = append(p.plan.Replacement.Waiting, pod)
		}
		due--
	}
}

// oldInOrder returns the old pods that may go forward, those that cost the least first.
func (p *replacePlanner) oldInOrder() []*assess.Pod {
	pods := slices.DeleteFunc(slices.Clone(p.old), func(pod *assess.Pod) bool {
		// In a StatefulSet or DaemonSet the replacement has the same volume or node, and so the same reason to be down.
		return pod.Excluded || (pod.Deferred && p.limits.Identity != snapshot.Interchangeable)
	})
	pods = unavailableFirst(pods)
	if p.limits.Identity == snapshot.Ordinals {
		// A StatefulSet creates no pod while one with a lower ordinal is unready, so those are replaced lowest first.
		slices.Reverse(pods[:countFunc(pods, func(pod *assess.Pod) bool { return !pod.Available() })])
	}
	if p.surgesOnNodes() {
		pods = moveToFront(pods, func(pod *assess.Pod) bool { return pod.Revision != p.Goal.Stable })
		pods = moveToFront(pods, func(pod *assess.Pod) bool { return len(p.onNode[pod.Node]) > 1 })
	}
	return moveToFront(pods, outOfService)
}

// addPods adds as many pods as maxSurge allows. A pod that is being drained still counts until it is deleted.
func (p *replacePlanner) addPods(oldNow int) {
	allowance := p.replicas + p.limits.MaxSurge - len(p.Pods)
	add := func(revision string, count int) {
		count = max(0, min(count, allowance))
		p.plan.Replacement.Add[revision] += count
		allowance -= count
	}
	if p.Goal.Candidate != "" {
		add(p.Goal.Stable, oldNow-countFunc(p.old, p.stays))
	}
	add(p.Goal.Newest(), p.finalOnNewest()-countFunc(p.onNewest, p.stays))
}

// finalOnNewest is how many pods run the newest revision at the end of this step. With no candidate, that
// revision also makes up for any old pod that is missing.
func (p *replacePlanner) finalOnNewest() int {
	if p.Goal.Candidate == "" {
		return max(p.wanted, p.replicas-len(p.old))
	}
	return p.wanted
}
