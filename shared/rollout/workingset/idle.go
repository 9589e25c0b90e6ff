package workingset

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/budget"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout/assess"
)

// group has all that the pipeline asks about an idle pod when it counts pods.
type group struct {
	revision string
	excluded bool
	scope    assess.Scope
	// besideCandidate is set under a Gate if the pod's workload has a candidate, so that the pod is compared with it.
	besideCandidate bool
	// budgetExhausted is set only after the progress deadline, when a Gate's step stops counting on such a pod.
	budgetExhausted bool
}

func groupOf(pod *assess.Pod, result *Result, withCandidates map[string]bool) group {
	return group{
		revision:        pod.Revision,
		excluded:        pod.Excluded,
		scope:           pod.Scope,
		besideCandidate: withCandidates[pod.Workload],
		budgetExhausted: result.Report.Overdue && pod.BudgetExhausted(),
	}
}

// mayBeIdle reports whether a pod is healthy, has no update under way, and has nothing that time alone would change.
func mayBeIdle(pod *assess.Pod, rollout *assess.Rollout) bool {
	ordinary := !pod.NotInjected && !pod.OutsideNamespaces && pod.RecordError == nil
	unhindered := pod.Obstacle == "" && pod.Busy == "" && !pod.Withdrawn
	return ordinary && unhindered && healthy(pod, rollout) && updateOver(pod)
}

func healthy(pod *assess.Pod, rollout *assess.Rollout) bool {
	startedAt := rollout.Status.StartedAt
	exitedInWork := startedAt != nil && pod.ExitedAt >= startedAt.Unix()
	return pod.State == assess.Reliable && pod.ContainersReady && pod.Crash == nil && !exitedInWork &&
		!exitsCountAsCrashLoop(pod, rollout)
}

// exitsCountAsCrashLoop is true for a candidate whose record has exits from an earlier run, which a Gate still counts.
func exitsCountAsCrashLoop(pod *assess.Pod, rollout *assess.Rollout) bool {
	return pod.Exits > 0 && pod.Revision == rollout.Goal.Candidate
}

func updateOver(pod *assess.Pod) bool {
	if pod.Stage != podupdate.Done || pod.Record.Open() || pod.Unfinished || pod.ResizePending != "" {
		return false
	}
	return !slices.ContainsFunc(pod.Budgets, func(covering *budget.Budget) bool { return reserved(covering, pod.Pod) })
}

func reserved(covering *budget.Budget, pod *corev1.Pod) bool {
	return covering.ReservedAt(pod.Name) != nil
}

// awaitsTurn reports whether a pod that may be idle is moved once its turn comes.
func awaitsTurn(pod *assess.Pod, rollout *assess.Rollout) bool {
	return rollout.Destination(pod) != pod.Revision && !pod.Excluded && !pod.Deferred
}

// needsEveryPod reports whether the pipeline needs more of the rollout's idle pods than their numbers.
func needsEveryPod(rollout *assess.Rollout) bool {
	input, status := &rollout.Input, &rollout.Status
	// A workload counts each pod against its size, and is small.
	isWorkload := input.Limits.Replicas != nil
	// An eviction is followed through the other pods of its workload.
	evicts := input.Limits.Recreate || len(status.Evictions)+len(input.Detached) > 0 || status.Slots != nil
	// Until a pod has stayed up, what new pods get depends on whether any pod works on the stable revision.
	guardsNewPods := rollout.Goal.Candidate != "" && !rollout.Goal.Gated() && !rollout.StayedUp
	return isWorkload || evicts || guardsNewPods || len(input.Scatter) > 0
}
