package plan

import (
	"slices"
	"time"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/budget"
	"refit.dev/shared/rollout/assess"
	"refit.dev/shared/rollout/snapshot"
)

// Replacement is the part of a Plan that only replacing pods has. The plan's Moves are the pods that start to go.
type Replacement struct {
	// Add has how many pods to create of the stable and the newest revision, in addition to the existing pods.
	Add map[string]int
	// Leaving has the pods that an earlier reconcile took, and that are still to go.
	Leaving []*assess.Pod
	// Waiting has the pods whose turn it is next, in order.
	Waiting []*assess.Pod
	// WakeAt is when time alone next changes the plan, or zero.
	WakeAt time.Time
}

// Replace plans one reconcile of a workload whose pods move by being replaced. It works out how many pods each
// revision should have now, and removes pods in the order of rollout.Pods.
//
// Where the workload may surge, an old pod is removed only once a new one is available. maxUnavailable is used only if
// a new pod is unplaceable, or for a rollback.
func Replace(rollout assess.Rollout) Plan {
	p := newReplacePlanner(&rollout)
	if p.limits.Recreate {
		p.recreate()
	} else {
		p.roll()
	}
	p.count()
	return limitBatch(p.plan, len(rollout.Pods))
}

type replacePlanner struct {
	*assess.Rollout
	limits   snapshot.Replacement
	replicas int
	plan     Plan

	// Each pod is in one of these: on the newest revision, on a withdrawn one, or on any other.
	onNewest, withdrawn, old []*assess.Pod
	// allowed is how many pods the Gate and the partition let run the newest revision. wanted is the same, unless the
	// rollout is paused.
	allowed, wanted int

	// available counts the available pods that are not going. disrupted counts what each budget has given.
	available int
	disrupted map[*budget.Budget]int
	going     map[*assess.Pod]bool
	// onNode has a DaemonSet's pods by their node.
	onNode map[string][]*assess.Pod
}

func newReplacePlanner(rollout *assess.Rollout) *replacePlanner {
	p := &replacePlanner{
		Rollout:   rollout,
		limits:    *rollout.Input.Replacement,
		replicas:  *rollout.Input.Limits.Replicas,
		plan:      Plan{Replacement: &Replacement{Add: map[string]int{}}},
		disrupted: map[*budget.Budget]int{},
		going:     map[*assess.Pod]bool{},
		onNode:    map[string][]*assess.Pod{},
	}
	excluded := 0
	for _, pod := range p.Pods {
		switch {
		case pod.Withdrawn:
			p.withdrawn = append(p.withdrawn, pod)
		case pod.Revision == p.Goal.Newest():
			p.onNewest = append(p.onNewest, pod)
		default:
			p.old = append(p.old, pod)
			excluded += oneIf(pod.Excluded)
		}
		p.available += oneIf(reliable(pod))
		if p.surgesOnNodes() {
			p.onNode[pod.Node] = append(p.onNode[pod.Node], pod)
		}
	}
	switch {
	case p.replicas == 0:
		p.limits.MaxSurge = 0
	// A StatefulSet's or DaemonSet's own controller removes the pods that it no longer wants.
	case p.limits.Identity != snapshot.Interchangeable && !p.surgesOnNodes():
		p.replicas = max(p.replicas, len(p.Pods))
	}
	p.allowed = p.allowedOnNewest(excluded)
	p.wanted = p.allowed
	if p.Input.Limits.Paused {
		p.wanted = min(p.allowed, len(p.onNewest))
	}
	return p
}

func (p *replacePlanner) allowedOnNewest(excluded int) int {
	allowed := max(0, p.replicas-max(p.Input.Limits.Partition, excluded))
	if p.Goal.Gated() {
		allowed = min(allowed, *p.Goal.Quota)
	}
	// After a scale-down a Deployment sheds candidates too, or they would make up more of it than the step allows.
	rollingDeployment := p.limits.Identity == snapshot.Interchangeable && !p.limits.Recreate
	sheds := rollingDeployment && p.Goal.Gated() && *p.Goal.Quota > 0
	if sheds && len(p.Pods) > p.replicas+p.limits.MaxSurge {
		return allowed
	}
	return min(p.replicas, max(allowed, len(p.onNewest)))
}

// surgesOnNodes is set for a surging DaemonSet, where a pod's replacement starts beside it on its node.
func (p *replacePlanner) surgesOnNodes() bool {
	return p.limits.Identity == snapshot.Nodes && p.limits.MaxSurge > 0
}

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

// tryRemove removes a pod if the workload can spare it, and reports whether it did.
func (p *replacePlanner) tryRemove(pod *assess.Pod, mayBeDown int) bool {
	broken := pod.Withdrawn && !pod.Available()
	switch {
	case p.going[pod]:
		return true
	case p.surgesOnNodes() && !broken && !p.nodeServedWithout(pod):
		if pod.Withdrawn {
			p.plan.Replacement.Waiting = append(p.plan.Replacement.Waiting, pod)
		}
		return false
	case outOfService(pod), broken:
		p.remove(pod, false)
		return true
	case pod.Available() && !p.surgesOnNodes() && p.available-1 < p.replicas-mayBeDown:
		return false
	}
	if reason := p.blockedReason(pod); reason != "" {
		p.plan.Blocked = append(p.plan.Blocked, Blocked{Pod: pod, Reason: reason})
		return false
	}
	p.remove(pod, pod.Available())
	return true
}

// nodeServedWithout reports whether a pod's node has another pod that is available and stays.
func (p *replacePlanner) nodeServedWithout(pod *assess.Pod) bool {
	serves := func(other *assess.Pod) bool { return other != pod && reliable(other) && p.stays(other) }
	return slices.ContainsFunc(p.onNode[pod.Node], serves)
}

func (p *replacePlanner) blockedReason(pod *assess.Pod) string {
	if pod.Busy != "" || !pod.Available() {
		return pod.Busy
	}
	for _, covering := range pod.ChargedBudgets {
		if covering.Allowed() <= p.disrupted[covering] {
			return "PodDisruptionBudget " + covering.Name() + " allows no disruption"
		}
	}
	return ""
}

func (p *replacePlanner) blocked(pod *assess.Pod) bool {
	last := len(p.plan.Blocked) - 1
	return last >= 0 && p.plan.Blocked[last].Pod == pod && !p.surgesOnNodes()
}

func (p *replacePlanner) remove(pod *assess.Pod, disrupts bool) {
	p.going[pod] = true
	p.available -= oneIf(reliable(pod))
	if outOfService(pod) {
		p.plan.Replacement.Leaving = append(p.plan.Replacement.Leaving, pod)
		return
	}
	p.plan.Moves = append(p.plan.Moves, Move{Pod: pod, Disrupts: disrupts})
	if disrupts {
		for _, covering := range pod.ChargedBudgets {
			p.disrupted[covering]++
		}
	}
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

func (p *replacePlanner) stays(pod *assess.Pod) bool { return !p.going[pod] }

// outOfService reports whether a pod is out of service already on its way to being removed or updated.
func outOfService(pod *assess.Pod) bool { return pod.Record.Draining || pod.InPreDelete }

// reliable reports whether a pod counts as capacity, which it does once it has been ready for minReadySeconds.
func reliable(pod *assess.Pod) bool { return pod.State == assess.Reliable }

func unavailableFirst(pods []*assess.Pod) []*assess.Pod {
	pods = moveToFront(slices.Clone(pods), func(pod *assess.Pod) bool { return !pod.Available() })
	return moveToFront(pods, outOfService)
}

func countFunc(pods []*assess.Pod, matches func(*assess.Pod) bool) (count int) {
	for _, pod := range pods {
		count += oneIf(matches(pod))
	}
	return count
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
