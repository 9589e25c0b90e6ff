package workingset

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"refit.dev/shared/rollout/assess"
	"refit.dev/shared/rollout/plan"
	"refit.dev/shared/rollout/status"
	"refit.dev/shared/rollout/strategy"
)

// Result is what the pipeline made of one reconcile.
type Result struct {
	// Rollout has its pods in the order in which they are moved.
	Rollout assess.Rollout
	Plan    plan.Plan
	Writes  []strategy.PodWrite
	Report  status.Report
}

// Record notes which of the pods that a reconcile has read are idle now. It returns ErrNeedsAllPods if the decision
// must not be carried out.
func (s *Set) Record(result *Result) error {
	rollout := &result.Rollout
	if rollout.Input.Selection != nil {
		if err := s.members.check(result); err != nil {
			s.members = nil
			return err
		}
		s.members.update(result, s.Lookahead)
		return nil
	}

	s.members = nil
	if s.Lookahead <= 0 || len(rollout.Pods) <= 2*s.Lookahead {
		s.setMaxChanged(0)
		return nil
	}
	s.setMaxChanged(len(rollout.Pods))
	if !changesCourse(result) && !needsEveryPod(rollout) {
		s.members = membersOf(result)
		s.members.update(result, s.Lookahead)
	}
	return nil
}

func membersOf(result *Result) *members {
	rollout := &result.Rollout
	all := newMembers(basisOf(result), len(rollout.Pods))
	for i, pod := range rollout.Pods {
		queued := all.get(nameOf(pod.Pod))
		queued.place = i + 1
		all.queue = append(all.queue, queued)
	}
	// The newest pods cost least to restart, and so come first. Under a Gate they come last, so that they do not take
	// the places that the spread gave to others.
	if rollout.Goal.Gated() {
		all.placeOfNewPods = len(all.queue) + 1
	}
	return all
}

// update sorts the pods that were read into active and idle ones, and activates those that are next in turn.
func (all *members) update(result *Result, lookahead int) {
	rollout := &result.Rollout
	changedWorkloads := all.forgetSelected(rollout)
	busy, needed := busyPods(result), neededPods(result)
	assessed := make(map[*corev1.Pod]bool, len(rollout.Pods))
	ahead := 0
	for _, pod := range rollout.Pods {
		assessed[pod.Pod] = true
		known := all.get(nameOf(pod.Pod))
		if rollout.Goal.Gated() {
			isCandidate := pod.Revision == rollout.Goal.Candidate && pod.Scope != assess.OutOfScope
			changedWorkloads[all.joinWorkload(known, pod.Workload, isCandidate)] = true
		}
		idle := mayBeIdle(pod, rollout) && !busy[pod.Pod.UID]
		known.awaitsTurn = idle && awaitsTurn(pod, rollout)
		// An idle pod is activated only from the queue, so one that awaits its turn outside the queue has to stay active.
		next := known.awaitsTurn && !all.isQueued(known)
		if next && known.place <= all.cursor {
			ahead++
		}
		if idle && !next && !needed[pod.Pod.UID] {
			all.makeIdle(known, groupOf(pod, result, all.withCandidates))
		} else {
			all.activate(known)
		}
	}
	// A pod that the controller has read and kept from the pipeline, such as one that lacks its sidecars, is the
	// controller's to count.
	for _, pod := range rollout.Input.Read {
		if !assessed[pod] {
			known := all.get(nameOf(pod))
			known.awaitsTurn = false
			all.activate(known)
		}
	}
	// A reconcile that has read all pods has sampled all that it needs.
	var measured map[string]bool
	if rollout.Input.Selection != nil {
		measured = measuredWorkloads(result)
	}
	for changed := range changedWorkloads {
		all.regroup(changed, measured[changed.name])
	}
	all.takeFromQueue(lookahead - ahead)
}

// forgetSelected removes the selected pods that are gone, and takes all selected pods out of the counts of candidates.
// It returns the workloads whose counts that has changed.
func (all *members) forgetSelected(rollout *assess.Rollout) map[*workload]bool {
	changed := map[*workload]bool{}
	if rollout.Input.Selection == nil {
		return changed
	}
	exists := make(map[types.NamespacedName]bool, len(rollout.Input.Read))
	for _, pod := range rollout.Input.Read {
		exists[nameOf(pod)] = true
	}
	for name := range rollout.Input.Selection.Pods {
		known := all.byName[name]
		if known.isCandidate {
			known.isCandidate = false
			known.workload.candidates--
			changed[known.workload] = true
		}
		if !exists[name] {
			all.remove(known)
		}
	}
	return changed
}

// busyPods has the pods that the decision writes to, and those that it could not move.
func busyPods(result *Result) map[types.UID]bool {
	busy := map[types.UID]bool{}
	for _, write := range result.Writes {
		busy[write.Pod.UID] = true
	}
	for _, blocked := range result.Plan.Blocked {
		busy[blocked.Pod.Pod.UID] = true
	}
	return busy
}

// neededPods has the pods that the next reconcile needs for more than their numbers: the analyzer's samples, the first
// pod that stayed up, and the last that was updated, from which the progress deadline counts.
func neededPods(result *Result) map[types.UID]bool {
	rollout := &result.Rollout
	needed := map[types.UID]bool{}
	if progress := result.Report.Progress; progress != nil {
		for _, sample := range slices.Concat(progress.Candidates, progress.Stable) {
			needed[sample.UID] = true
		}
	}
	if first := rollout.FirstToStayUp; first != nil {
		needed[first.Pod.UID] = true
	}
	var last *assess.Pod
	for _, pod := range rollout.Pods {
		if pod.UpdatedInWork(rollout.Status.StartedAt) && (last == nil || pod.Record.At.After(last.Record.At.Time)) {
			last = pod
		}
	}
	if last != nil {
		needed[last.Pod.UID] = true
	}
	return needed
}

// measuredWorkloads has the workloads of the candidates in the analyzer's sample.
func measuredWorkloads(result *Result) map[string]bool {
	measured := map[string]bool{}
	if progress := result.Report.Progress; progress != nil {
		for _, sample := range progress.Candidates {
			measured[sample.Workload] = true
		}
	}
	return measured
}

func nameOf(pod *corev1.Pod) types.NamespacedName {
	return types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
}
