package update

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"refit.dev/services/inplace-updater/internal/configs"
	"refit.dev/services/inplace-updater/internal/podchange"
	"refit.dev/services/inplace-updater/internal/target"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/podcount"
	"refit.dev/shared/rollout"
	"refit.dev/shared/telemetry"
	"refit.dev/shared/templatediff"
	"refit.dev/shared/workload"
)

const defaultGrace = 5 * time.Second

// snapshot is what the cluster holds about one rollout. Its methods are pure.
type snapshot struct {
	rollout  *refit.InPlaceRollout
	ref      refit.RolloutReference
	workload target.State
	now      time.Time

	// desired is the revision of the workload's template. base and incumbent are those of State's templates, or empty.
	desired, base, previous string
	// revisions holds that of each of the workload's pods.
	revisions []string
	// template returns a revision's, or nil.
	template func(revision string) *corev1.PodTemplateSpec
	configs  configs.State

	// These are gathered only during a hold.
	services         []labels.Selector
	clusterObstacles map[transition]string
}

// transition is a change from one revision to another.
type transition struct{ from, to string }

// diff reports false if either template is not known.
func (s snapshot) diff(m transition) (templatediff.Diff, bool) {
	from, to := s.template(m.from), s.template(m.to)
	if from == nil || to == nil {
		return templatediff.Diff{}, false
	}
	diff, err := templatediff.Between(from, to, templatediff.RulesOf(&s.rollout.Spec))
	return diff, err == nil
}

// stable is the stable revision before this pass.
func (s snapshot) stable() string {
	return cmp.Or(s.rollout.Status.StableRevision, s.previous, s.desired)
}

func (s snapshot) held() bool { return hold.Held(s.workload) }

func (s snapshot) deleting() bool { return s.rollout.DeletionTimestamp != nil }

func (s snapshot) undone() bool { return s.rollout.Status.UndoneRevision == s.desired }

// unpromoted reports whether releasing the workload would ship what a Gate has not passed, or what was undone.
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

func (s snapshot) subject() rollout.Subject {
	spec := s.rollout.Spec
	members, changes := s.members()
	subject := rollout.Subject{
		Ref:        s.ref,
		Generation: s.rollout.Generation,
		Status:     s.rollout.Status.RolloutStatus,
		Desired:    s.desired,
		Incumbent:  s.previous,
		Proven:     s.stableWithoutRun(),
		Untried:    s.rollout.Status.UntriedRevision,
		Gate:       s.gate(),
		Members:    members,
		Limits:     s.limits(),
		Changes:    changes,
		Undo:       s.pendingUndo(),
		Priority:   spec.PriorityStrategy,
		Scatter:    spec.ScatterStrategy,
		Unfinished: s.unready(),
	}
	if record, held := hold.Of(s.workload); held {
		subject.Replacement = s.replacement()
		subject.Unfinished = rollout.Remainder{
			Reason:  "Finishing",
			Message: fmt.Sprintf("Handing %s back to its controller.", s.workload),
		}
		if record.After != 0 {
			subject.Seed = telemetry.SeedOf(s.workload.GetUID(), record.After)
		}
	}
	if s.incoming() != nil {
		subject.Expected = s.workload.String()
	}
	if s.deleting() {
		s.limitForDeletion(&subject)
	}
	return subject
}

// limitForDeletion limits a rollout that is being deleted to what the workload's own controller would not do.
func (s snapshot) limitForDeletion(subject *rollout.Subject) {
	rollsBack := s.unpromoted() && !subject.Proven
	if rollsBack && !s.undone() {
		subject.Desired = s.stable()
	}
	// A Deployment does not take pods back to the template that their ReplicaSet already has.
	subject.Limits.Paused = !rollsBack && s.base != s.desired
	subject.Limits.Partition = 0
}

// stableWithoutRun reports whether the workload's template is the stable revision without a run or a rollout.
func (s snapshot) stableWithoutRun() bool {
	switch {
	// Its pods run the template, or else the workload would have been held first.
	case !s.held():
		return true
	case s.rejectedBefore() || s.undone():
		return false
	default:
		return s.returnsToPrevious() || s.rolledOutToEligiblePods()
	}
}

// returnsToPrevious reports whether the template is that of the revision which was stable before, as after
// `helm rollback`. Helm leaves in place the annotation of an earlier `kubectl rollout restart`.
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

// rolledOutToEligiblePods reports whether a candidate with no Gate is on every pod but those that the workload's
// own spec keeps from it, such as by a StatefulSet's partition. The workload's controller would call that rolled out.
func (s snapshot) rolledOutToEligiblePods() bool {
	status := s.rollout.Status
	return !s.unpromoted() && status.CandidateRevision == s.desired && status.ObservedGeneration == s.rollout.Generation &&
		rollout.SummaryOf(
			status.RolloutStatus,
		).Reason == rollout.PartlyUpdated && s.limits().Partition == 0 && !s.hasOutdatedPods()
}

// hasOutdatedPods reports whether some pod that may move does not run the workload's template.
func (s snapshot) hasOutdatedPods() bool {
	for i, pod := range s.workload.Pods {
		if !pod.Excluded && (s.revisions[i] != s.desired || s.replacementReason(i) != "") {
			return true
		}
	}
	return false
}

func (s snapshot) gate() *refit.GateReference {
	ref := s.rollout.Spec.GateRef
	if ref == nil {
		return nil
	}
	return &refit.GateReference{Namespace: cmp.Or(ref.Namespace, s.rollout.Namespace), Name: ref.Name}
}

func (s snapshot) members() ([]rollout.Member, changes) {
	var containers []string
	for _, container := range podchange.LongRunning(s.workload.Template) {
		containers = append(containers, container.Name)
	}
	c := s.newChanges()
	members := make([]rollout.Member, len(s.workload.Pods))
	for i, pod := range s.workload.Pods {
		members[i] = rollout.Member{
			Pod:        pod.Pod,
			Revision:   s.revisions[i],
			Containers: containers,
			Excluded:   pod.Excluded,
			Precedence: pod.Precedence,
			Unfinished: c.Unfinished(
				pod.Pod,
			),
			Node:       workload.NodeOf(pod.Pod),
			NeedsDrain: s.needsDrain(pod.Pod) && !s.hookBlocks(pod.Pod),
		}
		if reason := s.replacementReason(i); reason != "" {
			members[i].Revision += replaceSuffix
			c.reasons[pod.UID] = reason
		}
	}
	return members, c
}

func (s snapshot) limits() rollout.Limits {
	spec, w := &s.rollout.Spec, s.workload
	return rollout.Limits{
		// Where the workload allows no pod to be down, only a change that restarts nothing is made in place.
		MaxUnavailable: max(1, w.MaxUnavailable(spec)),
		IgnoreBudgets:  w.Replicas == 1 && !s.restartsContainers(),
		Replicas:       &w.Replicas,
		Partition:      podcount.Partition(spec.Partition, w.Replicas),
		Paused:         spec.Paused || w.Strategy.Paused,
		MinReady:       w.MinReady,
		Drain:          true,
		Grace:          s.grace(),
		Hook:           ptr.Deref(spec.Lifecycle, refit.Lifecycle{}).InPlaceUpdate,
		Tracked:        true,
		PrePull:        ptr.Deref(spec.InPlaceUpdateStrategy, refit.InPlaceUpdateStrategy{}).PrePull,
		Deadline:       time.Duration(ptr.Deref(spec.ProgressDeadlineSeconds, 0)) * time.Second,
	}
}

// restartsContainers reports whether taking some pod to the stable or the desired revision would restart a container.
func (s snapshot) restartsContainers() bool {
	for _, from := range s.revisions {
		for _, to := range []string{s.stable(), s.desired} {
			if diff, known := s.diff(transition{from, to}); !known || diff.Restarts || !diff.InPlace() {
				return true
			}
		}
	}
	return false
}

func (s snapshot) givenGrace() *int32 {
	return ptr.Deref(s.rollout.Spec.InPlaceUpdateStrategy, refit.InPlaceUpdateStrategy{}).GracePeriodSeconds
}

func (s snapshot) grace() time.Duration {
	if seconds := s.givenGrace(); seconds != nil {
		return time.Duration(*seconds) * time.Second
	}
	return defaultGrace
}

func (s snapshot) pods() []*corev1.Pod {
	pods := make([]*corev1.Pod, len(s.workload.Pods))
	for i, pod := range s.workload.Pods {
		pods[i] = pod.Pod
	}
	return pods
}
