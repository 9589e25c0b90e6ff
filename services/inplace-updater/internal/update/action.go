package update

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"refit.dev/services/inplace-updater/internal/target"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/rollout"
	"refit.dev/shared/workload"
)

// action is what to do to the workload once a decision about its pods has been stored.
type action int

const (
	// cleanUp is the step of a workload that is not held.
	cleanUp action = iota
	// applyPlan directs the pods of a held one.
	applyPlan
	// finish and then release end a hold, once every pod has the template.
	finish
	liftHold
	// handBack and abandon are the last steps of a deleted rollout, with its workload released or not.
	handBack
	keepOffPods
)

// needsHold reports whether a workload that is not held has pods to move. Admission holds nearly every change, so
// this is for an undo, for a change that was made before the rollout existed, and for pods that read stale copies.
func (s snapshot) needsHold() bool {
	if s.held() || s.deleting() {
		return false
	}
	withheld := s.desired != s.stable() && (s.rejectedBefore() || s.undone())
	return withheld || s.workload.Outdated || s.hasOutdatedPods() || s.pendingUndo().Accepted()
}

// newHold is the record of a hold that no write to the template began.
func (s snapshot) newHold() hold.Hold {
	if s.workload.Kind == workload.Deployment {
		return hold.Hold{}
	}
	return hold.Hold{Stable: hold.Revision{Name: s.stable()}}
}

func (s snapshot) next(decision rollout.Decision) action {
	if s.deleting() {
		return s.nextWhenDeleting(decision)
	}
	switch {
	case !s.held():
		return cleanUp
	case s.waitsOnlyForOnDelete(decision):
		return liftHold
	case !s.finished(decision):
		return applyPlan
	case s.workload.ControllerCaughtUp:
		return liftHold
	default:
		return finish
	}
}

// finished reports whether every pod that may move has the workload's template, and that is stable.
func (s snapshot) finished(decision rollout.Decision) bool {
	return decision.PodsSettled && decision.Status.StableRevision == s.desired && !s.hasOutdatedPods() &&
		!s.workload.Replacing
}

// waitsOnlyForOnDelete reports whether the pods of an OnDelete set only wait to be deleted, for a template that needs no verdict.
func (s snapshot) waitsOnlyForOnDelete(decision rollout.Decision) bool {
	passed := !s.unpromoted() || decision.Status.StableRevision == s.desired
	return s.workload.Strategy.OnDelete && decision.Replacing != nil && passed && decision.Withdrawn == 0 &&
		!decision.Draining &&
		len(decision.Writes) == 0 &&
		decision.Status.UndoneRevision == ""
}

// nextWhenDeleting first gets every pod back in service and off an unproven revision.
func (s snapshot) nextWhenDeleting(decision rollout.Decision) action {
	returning := !decision.Paused && !decision.PodsSettled && decision.Status.Phase == refit.PhaseProgressing
	busy := decision.Draining || len(decision.Writes) > 0 || decision.Status.Phase == refit.PhaseRollingBack
	switch {
	case !s.held():
		return handBack
	case busy || returning:
		return applyPlan
	case s.unpromoted() && s.workload.Kind == workload.Deployment && s.workload.Replicas > 0 && s.base != s.stable():
		// A paused Deployment would go on making pods from any other ReplicaSet that has replicas.
		if decision.Status.Phase == refit.PhaseStalled {
			return keepOffPods
		}
		return applyPlan
	case s.unpromoted():
		return keepOffPods
	case s.finished(decision) && !s.workload.ControllerCaughtUp:
		return finish
	default:
		return liftHold
	}
}

func (s snapshot) plan(decision rollout.Decision) target.Plan {
	status := decision.Status
	return target.Plan{
		Stable:             target.Revision{Name: status.StableRevision, Template: s.template(status.StableRevision)},
		Desired:            target.Revision{Name: s.desired, Template: s.workload.Template},
		Base:               s.base,
		DesiredIsCandidate: status.CandidateRevision == s.desired && !rollout.Rejected(status),
		Failure:            s.failure(status),
		Replacing:          decision.Replacing,
		HookBlocks:         s.hookBlocks,
	}
}

// mislabelled returns the pods that have the workload's template under another hash. A template's hash can
// change while it is away.
func (s snapshot) mislabelled(wanted map[string]string) (wrong []*corev1.Pod) {
	const key = appsv1.ControllerRevisionHashLabelKey
	if wanted == nil {
		return nil
	}
	changes := s.newChanges()
	for i, pod := range s.workload.Pods {
		if s.revisions[i] == s.desired && pod.Labels[key] != wanted[key] && !changes.Unfinished(pod.Pod) {
			wrong = append(wrong, pod.Pod)
		}
	}
	return wrong
}
