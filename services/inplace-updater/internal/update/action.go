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

// action is what a reconcile does to the workload, after the engine's decision has been stored.
type action int

const (
	// cleanUp removes what an earlier hold left behind, from a workload that is not held.
	cleanUp action = iota
	// applyPlan sets which revision a held workload's new pods get, and removes the pods that are being replaced.
	applyPlan
	// finish makes the workload's controller see that every pod has the template.
	finish
	// liftHold follows finish, once the workload's controller has caught up.
	liftHold
	// handBack is the last action of a deleted rollout whose workload is not held.
	handBack
	// keepOffPods is the last action of a deleted rollout whose workload has a template that must not roll out.
	keepOffPods
)

// needsHold reports whether a workload that is not held has pods to move. Admission places nearly every hold, so this
// is for an undo, for a change that was made before the rollout existed, and for pods that read outdated ConfigMap
// copies.
func (s snapshot) needsHold() bool {
	if s.held() || s.deleting() {
		return false
	}
	withheld := s.desired != s.stable() && (s.rejectedBefore() || s.undone())
	return withheld || s.workload.Outdated || s.hasOutdatedPods() || s.pendingUndo().Accepted()
}

// newHold returns the hold to place when needsHold is true.
func (s snapshot) newHold() hold.Hold {
	if s.workload.Kind == workload.Deployment {
		return hold.Hold{}
	}
	return hold.Hold{Stable: hold.Revision{Name: s.stable()}}
}

// next chooses the action that follows the engine's decision.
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

// finished reports whether the workload's template is the stable revision, and every pod that is not excluded has it.
func (s snapshot) finished(decision rollout.Decision) bool {
	return decision.PodsSettled && decision.Status.StableRevision == s.desired && !s.hasOutdatedPods() &&
		!s.workload.Replacing
}

// waitsOnlyForOnDelete reports whether all that is left is for the user to delete the pods of an OnDelete workload,
// whose template needs no verdict. The hold can then be lifted, since that may take any time.
func (s snapshot) waitsOnlyForOnDelete(decision rollout.Decision) bool {
	passed := !s.unpromoted() || decision.Status.StableRevision == s.desired
	rollingBack := decision.Withdrawn != 0 || decision.Status.UndoneRevision != ""
	busy := decision.Draining || len(decision.Writes) > 0
	return s.workload.Strategy.OnDelete && decision.Replacing != nil && passed && !rollingBack && !busy
}

// nextWhenDeleting is next for a rollout that is being deleted. It first gets every pod back in service, and off any
// revision that was not promoted.
func (s snapshot) nextWhenDeleting(decision rollout.Decision) action {
	returning := !decision.Paused && !decision.PodsSettled && decision.Status.Phase == refit.PhaseProgressing
	busy := decision.Draining || len(decision.Writes) > 0 || decision.Status.Phase == refit.PhaseRollingBack
	switch {
	case !s.held():
		return handBack
	case busy || returning:
		return applyPlan
	case s.unpromoted() && s.workload.Kind == workload.Deployment && s.workload.Replicas > 0 && s.base != s.stable():
		// Keep going until only the stable ReplicaSet has replicas. A paused Deployment would go on creating pods from
		// any other.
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

// mislabelled returns the pods that run the workload's template, but have another controller-revision-hash than wanted.
// A template can get a new hash when a workload returns to it, and the controller would then replace those pods.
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
