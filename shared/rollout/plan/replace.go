package plan

import (
	"slices"
	"time"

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

	// available counts the available pods that are not going.
	available int
	disrupted disruptions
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
		disrupted: pendingDisruptions(rollout),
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
