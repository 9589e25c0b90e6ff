package workingset

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/rollout/assess"
	"refit.dev/shared/rollout/plan"
)

// ErrNeedsAllPods means that a decision on some of the pods cannot be trusted. The next Select returns all pods.
var ErrNeedsAllPods = errors.New("the decision needs all pods")

// basis is what it depends on that a pod is idle, and in which group, besides the pod itself.
type basis struct {
	status  refit.RolloutStatus
	desired string
	overdue bool
	// firstToStayUp is the UID of Rollout.FirstToStayUp, from which the others know whether they have to stay up.
	firstToStayUp  types.UID
	workloadsInRun map[string]bool
}

func basisOf(result *Result) basis {
	rollout := &result.Rollout
	of := basis{
		status:  withoutDescription(result.Report.Status),
		desired: rollout.Input.Desired,
		overdue: result.Report.Overdue,
	}
	if first := rollout.FirstToStayUp; first != nil && !rollout.Goal.Gated() && of.status.StartedAt != nil {
		of.firstToStayUp = first.Pod.UID
	}
	if of.status.StartedAt != nil {
		of.workloadsInRun = rollout.Cluster.WorkloadsInRun
	}
	return of
}

func (b basis) equal(other basis) bool {
	return b.desired == other.desired && b.overdue == other.overdue && b.firstToStayUp == other.firstToStayUp &&
		maps.Equal(b.workloadsInRun, other.workloadsInRun) && equality.Semantic.DeepEqual(b.status, other.status)
}

// withoutDescription leaves out the parts of a status that only describe it.
func withoutDescription(status refit.RolloutStatus) refit.RolloutStatus {
	status.Conditions, status.BlockedPods, status.TraceParent = nil, nil, ""
	return status
}

// changesCourse reports whether a decision changes more of the status than its description. The pods were assessed
// before that change.
func changesCourse(result *Result) bool {
	before, after := result.Rollout.Input.Status, result.Report.Status
	return !equality.Semantic.DeepEqual(withoutDescription(before), withoutDescription(after))
}

// check returns ErrNeedsAllPods if the pods that were not read could have led to another decision.
func (all *members) check(result *Result) error {
	rollout := &result.Rollout
	if changesCourse(result) || needsEveryPod(rollout) || !all.basis.equal(basisOf(result)) {
		return fmt.Errorf("%w: the rollout has changed course", ErrNeedsAllPods)
	}
	assessed := make(map[types.NamespacedName]*assess.Pod, len(rollout.Pods))
	for _, pod := range rollout.Pods {
		assessed[nameOf(pod.Pod)] = pod
	}
	for idle := range all.idle {
		pod := assessed[all.standInFor(idle).name]
		if pod == nil || !mayBeIdle(pod, rollout) || groupOf(pod, result, all.withCandidates) != idle {
			return fmt.Errorf("%w: a pod is no longer like those that it stands for", ErrNeedsAllPods)
		}
	}
	if all.frontier == nil {
		return nil
	}
	pod := assessed[all.frontier.name]
	if pod == nil || !mayBeIdle(pod, rollout) || !awaitsTurn(pod, rollout) || reaches(&result.Plan, pod) {
		return fmt.Errorf("%w: the plan may have room for pods that were not read", ErrNeedsAllPods)
	}
	return nil
}

// reaches reports whether a plan has tried to move the pod.
func reaches(next *plan.Plan, pod *assess.Pod) bool {
	return slices.ContainsFunc(next.Moves, func(move plan.Move) bool { return move.Pod == pod }) ||
		slices.ContainsFunc(next.Blocked, func(blocked plan.Blocked) bool { return blocked.Pod == pod })
}
