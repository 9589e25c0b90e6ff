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

// step is what to do to the workload once a decision about its pods has been stored.
type step int

const (
	// tidy is the step of a workload that is not held.
	tidy step = iota
	// steer directs the pods of a held one.
	steer
	// adopt and then release end a hold, once every pod has the template.
	adopt
	release
	// disown and abandon are the last steps of a deleted rollout, with its workload released or not.
	disown
	abandon
)

// needsHold reports whether a workload that is not held has pods to move. Admission holds nearly every change, so
// this is for an undo, for a change that was made before the rollout existed, and for pods that read stale copies.
func (s snapshot) needsHold() bool {
	if s.held() || s.leaving() {
		return false
	}
	withheld := s.desired != s.stable() && (s.rejectedBefore() || s.undone())
	return withheld || s.workload.Outdated || s.podsBehind() || s.pendingUndo().Accepted()
}

// newHold is the record of a hold that no write to the template began.
func (s snapshot) newHold() hold.Hold {
	if s.workload.Kind == workload.Deployment {
		return hold.Hold{}
	}
	return hold.Hold{Stable: hold.Revision{Name: s.stable()}}
}

func (s snapshot) next(decision rollout.Decision) step {
	if s.leaving() {
		return s.nextWhenLeaving(decision)
	}
	switch {
	case !s.held():
		return tidy
	case s.leftToTheUser(decision):
		return release
	case !s.finished(decision):
		return steer
	case s.workload.Acknowledged:
		return release
	default:
		return adopt
	}
}

// finished reports whether every pod that may move has the workload's template, and that is stable.
func (s snapshot) finished(decision rollout.Decision) bool {
	return decision.PodsSettled && decision.Status.StableRevision == s.desired && !s.podsBehind() && !s.workload.Replacing
}

// leftToTheUser reports whether the pods of an OnDelete set only wait to be deleted, for a template that needs no verdict.
func (s snapshot) leftToTheUser(decision rollout.Decision) bool {
	passed := !s.unproven() || decision.Status.StableRevision == s.desired
	return s.workload.Strategy.OnDelete && decision.Replacing != nil && passed && decision.Withdrawn == 0 &&
		!decision.Draining &&
		len(decision.Writes) == 0 &&
		decision.Status.UndoneRevision == ""
}

// nextWhenLeaving first gets every pod back in service and off an unproven revision.
func (s snapshot) nextWhenLeaving(decision rollout.Decision) step {
	returning := !decision.Paused && !decision.PodsSettled && decision.Status.Phase == refit.PhaseProgressing
	busy := decision.Draining || len(decision.Writes) > 0 || decision.Status.Phase == refit.PhaseRollingBack
	switch {
	case !s.held():
		return disown
	case busy || returning:
		return steer
	case s.unproven() && s.workload.Kind == workload.Deployment && s.workload.Replicas > 0 && s.base != s.stable():
		// A paused Deployment would go on making pods from any other ReplicaSet that has replicas.
		if decision.Status.Phase == refit.PhaseStalled {
			return abandon
		}
		return steer
	case s.unproven():
		return abandon
	case s.finished(decision) && !s.workload.Acknowledged:
		return adopt
	default:
		return release
	}
}

func (s snapshot) orders(decision rollout.Decision) target.Orders {
	status := decision.Status
	return target.Orders{
		Stable:    target.Revision{Name: status.StableRevision, Template: s.template(status.StableRevision)},
		Desired:   target.Revision{Name: s.desired, Template: s.workload.Template},
		Base:      s.base,
		Trying:    status.CandidateRevision == s.desired && !rollout.Rejected(status),
		Failure:   s.failure(status),
		Replacing: decision.Replacing,
		HookHolds: s.hookHolds,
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
