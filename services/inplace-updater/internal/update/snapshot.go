package update

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"

	"refit.dev/services/inplace-updater/internal/configs"
	"refit.dev/services/inplace-updater/internal/target"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/budget"
	"refit.dev/shared/hold"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout"
	"refit.dev/shared/templatediff"
)

// snapshot is the state of one InPlaceRollout and its workload at one reconcile. Its methods make no API requests.
type snapshot struct {
	rollout  *refit.InPlaceRollout
	ref      refit.RolloutReference
	workload target.State
	now      time.Time
	// defaultMinUptime applies unless the rollout sets its own.
	defaultMinUptime time.Duration

	// desired is the revision of the workload's template.
	desired string
	// base and previous are the revisions of the workload's Base and PreviousTemplate, or empty.
	base, previous string
	// revisions has the revision of each pod, in the order of workload.Pods.
	revisions []string
	// template returns a revision's template, or nil if the history lacks it.
	template func(revision string) *corev1.PodTemplateSpec
	configs  configs.State

	// These are gathered only during a hold.
	services         []labels.Selector
	budgets          budget.Index
	clusterObstacles map[transition]string
}

// transition is a change from one revision to another.
type transition struct{ from, to string }

// diff compares the templates of two revisions. It returns false if either is not known.
func (s snapshot) diff(m transition) (templatediff.Diff, bool) {
	from, to := s.template(m.from), s.template(m.to)
	if from == nil || to == nil {
		return templatediff.Diff{}, false
	}
	diff, err := templatediff.Between(from, to, templatediff.RulesOf(&s.rollout.Spec))
	return diff, err == nil
}

// stable returns the stable revision as it was before this reconcile.
func (s snapshot) stable() string {
	return cmp.Or(s.rollout.Status.StableRevision, s.previous, s.desired)
}

func (s snapshot) held() bool { return hold.Held(s.workload) }

func (s snapshot) deleting() bool { return s.rollout.DeletionTimestamp != nil }

func (s snapshot) undone() bool { return s.rollout.Status.UndoneRevision == s.desired }

// unpromoted reports whether lifting the hold would roll out a template that a Gate has not passed, or that was undone.
func (s snapshot) unpromoted() bool {
	run := s.rollout.Status.Run
	return s.desired != s.stable() &&
		(s.rollout.Spec.GateRef != nil || s.undone() || (run != nil && run.Revision == s.desired))
}

// rejectedBefore reports whether the workload's template is one that a Gate has rejected, now or earlier.
func (s snapshot) rejectedBefore() bool {
	status := s.rollout.Status.RolloutStatus
	return slices.Contains(status.RejectedRevisions, s.desired) ||
		(rollout.Rejected(status) && status.CandidateRevision == s.desired)
}

// stableWithoutRun reports whether the workload's template becomes the stable revision at once, with no Gate's verdict.
func (s snapshot) stableWithoutRun() bool {
	switch {
	// Without a hold, the pods already run the template. If they did not, needsHold would have placed one.
	case !s.held():
		return true
	case s.rejectedBefore() || s.undone():
		return false
	default:
		return s.returnsToPrevious() || s.rolledOutToEligiblePods()
	}
}

// returnsToPrevious reports whether the workload's template is that of the previous stable revision, as after `helm
// rollback`. The annotation of `kubectl rollout restart` is ignored, since Helm leaves it in place.
func (s snapshot) returnsToPrevious() bool {
	previous := s.rollout.Status.PreviousRevision
	return previous != "" && (s.desired == previous || (s.sameButForRestart(previous) && !s.sameButForRestart(s.stable())))
}

func (s snapshot) sameButForRestart(revision string) bool {
	other, desired := s.template(revision).DeepCopy(), s.workload.Template.DeepCopy()
	if other == nil {
		return false
	}
	delete(other.Annotations, templatediff.RestartedAtAnnotation)
	delete(desired.Annotations, templatediff.RestartedAtAnnotation)
	return equality.Semantic.DeepEqual(other, desired)
}

// rolledOutToEligiblePods reports whether a candidate with no Gate is on every pod, except those that the workload's
// own spec excludes, as by a StatefulSet's partition. The workload's controller would call that rolled out.
func (s snapshot) rolledOutToEligiblePods() bool {
	status := s.rollout.Status
	ungatedCandidate := !s.unpromoted() && status.CandidateRevision == s.desired
	statusIsCurrent := status.ObservedGeneration == s.rollout.Generation
	partlyUpdated := rollout.SummaryOf(status.RolloutStatus).Reason == rollout.PartlyUpdated
	return ungatedCandidate && statusIsCurrent && partlyUpdated && s.limits().Partition == 0 && !s.hasOutdatedPods()
}

// hasOutdatedPods reports whether some pod that is not excluded still has to be updated or replaced.
func (s snapshot) hasOutdatedPods() bool {
	for i, pod := range s.workload.Pods {
		if !pod.Excluded && (s.revisions[i] != s.desired || s.replacementReason(i) != "") {
			return true
		}
	}
	return false
}

func (s snapshot) countAvailable() (count int) {
	for _, pod := range s.workload.Pods {
		if podupdate.Available(pod.Pod, nil) {
			count++
		}
	}
	return count
}

func (s snapshot) pods() []*corev1.Pod {
	pods := make([]*corev1.Pod, len(s.workload.Pods))
	for i, pod := range s.workload.Pods {
		pods[i] = pod.Pod
	}
	return pods
}
