package update

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/utils/ptr"

	"refit.dev/services/inplace-updater/internal/podchange"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/audit"
	"refit.dev/shared/hold"
	"refit.dev/shared/podcount"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout"
	"refit.dev/shared/telemetry"
	"refit.dev/shared/workload"
)

// subject describes the rollout to the engine.
func (s snapshot) input() rollout.Input {
	spec := s.rollout.Spec
	infos, changes := s.podInfos()
	input := rollout.Input{
		Ref:              s.ref,
		Generation:       s.rollout.Generation,
		Status:           s.rollout.Status.RolloutStatus,
		Desired:          s.desired,
		InitialStable:    s.previous,
		AlreadyStable:    s.stableWithoutRun(),
		NeverReadyStable: s.rollout.Status.UntriedRevision,
		Gate:             s.gate(),
		Pods:             infos,
		Limits:           s.limits(),
		Changes:          changes,
		Audit:            audit.Read(s.workload.GetAnnotations()),
		Undo:             s.pendingUndo(),
		Priority:         spec.PriorityStrategy,
		Scatter:          spec.ScatterStrategy,
		Pending:          s.unready(),
	}
	if record, held := hold.Of(s.workload); held {
		input.Replacement = s.replacement()
		input.Pending = rollout.PendingWork{
			Reason:  "Finishing",
			Message: fmt.Sprintf("Handing %s back to its controller.", s.workload),
		}
		if record.After != 0 {
			input.Seed = telemetry.SeedOf(s.workload.GetUID(), record.After)
		}
	}
	if s.incoming() != nil {
		input.ExpectedChange = s.workload.String()
	}
	if s.deleting() {
		s.limitForDeletion(&input)
	}
	return input
}

// limitForDeletion limits a rollout that is being deleted to rolling back. The workload's own controller will do any
// rolling forward.
func (s snapshot) limitForDeletion(input *rollout.Input) {
	rollsBack := s.unpromoted() && !input.AlreadyStable
	if rollsBack && !s.undone() {
		input.Desired = s.stable()
	}
	// The exception is a return to the template that the ReplicaSet still has. The Deployment controller would see
	// nothing to do, and leave the pods that were updated in place.
	input.Limits.Paused = !rollsBack && s.base != s.desired
	input.Limits.Partition = 0
}

func (s snapshot) gate() *refit.GateReference {
	ref := s.rollout.Spec.GateRef
	if ref == nil {
		return nil
	}
	return &refit.GateReference{Namespace: cmp.Or(ref.Namespace, s.rollout.Namespace), Name: ref.Name}
}

func (s snapshot) podInfos() ([]rollout.PodInfo, changes) {
	var containers []string
	for _, container := range podchange.LongRunning(s.workload.Template) {
		containers = append(containers, container.Name)
	}
	c := s.newChanges()
	infos := make([]rollout.PodInfo, len(s.workload.Pods))
	for i, pod := range s.workload.Pods {
		infos[i] = rollout.PodInfo{
			Pod:        pod.Pod,
			Revision:   s.revisions[i],
			Containers: containers,
			Excluded:   pod.Excluded,
			Precedence: pod.Precedence,
			Unfinished: c.Unfinished(pod.Pod),
			Node:       workload.NodeOf(pod.Pod),
			NeedsDrain: s.needsDrain(pod.Pod) && !s.hookBlocks(pod.Pod),
		}
		if reason := s.replacementReason(i); reason != "" {
			infos[i].Revision += replaceSuffix
			c.reasons[pod.UID] = reason
		}
	}
	return infos, c
}

func (s snapshot) limits() rollout.Limits {
	spec, w := &s.rollout.Spec, s.workload
	return rollout.Limits{
		// Even if the workload allows no pod to be down, the engine needs 1 to make progress. changes.Obstacle then
		// lets only a change that restarts nothing be made in place.
		MaxUnavailable:  max(1, w.MaxUnavailable(spec)),
		IgnoreBudgets:   s.ignoresBudgets(),
		Replicas:        &w.Replicas,
		Surplus:         s.surplus(),
		Partition:       podcount.Partition(spec.Partition, w.Replicas),
		Paused:          spec.Paused || w.Strategy.Paused,
		MinReady:        w.MinReady,
		MinUptime:       s.minUptime(),
		Drain:           true,
		DrainOnlyIf:     s.drainsBeforeRestart,
		Grace:           s.grace(),
		Hook:            ptr.Deref(spec.Lifecycle, refit.Lifecycle{}).InPlaceUpdate,
		TracksLifecycle: true,
		PrePull:         ptr.Deref(spec.InPlaceUpdateStrategy, refit.InPlaceUpdateStrategy{}).PrePull,
		Deadline:        time.Duration(ptr.Deref(spec.ProgressDeadlineSeconds, 0)) * time.Second,
	}
}

// drainsBeforeRestart is false for a pod that no Service selects, which has no traffic for a drain to move. Under a
// grace period of zero, a pod is still kept out of its Services while it restarts.
func (s snapshot) drainsBeforeRestart(info rollout.PodInfo, _ podupdate.Change) bool {
	return s.givenGrace() != nil || s.needsDrain(info.Pod)
}

func (s snapshot) minUptime() time.Duration {
	if seconds := s.rollout.Spec.MinUptimeSeconds; seconds != nil {
		return time.Duration(*seconds) * time.Second
	}
	return s.defaultMinUptime
}

// surplus counts the available pods that a scale-down is about to remove. A DaemonSet's pods beyond its size may stay,
// as on a node that was tainted.
func (s snapshot) surplus() int {
	if s.workload.Kind == workload.DaemonSet {
		return 0
	}
	return max(0, s.countAvailable()-s.workload.Replicas)
}

// ignoresBudgets is true for a change to the only replica that restarts nothing.
func (s snapshot) ignoresBudgets() bool { return s.workload.Replicas == 1 && !s.restartsContainers() }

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

// defaultGrace is how long a drained pod is out of its Services before it restarts, unless the rollout sets a time.
const defaultGrace = 5 * time.Second

func (s snapshot) givenGrace() *int32 {
	return ptr.Deref(s.rollout.Spec.InPlaceUpdateStrategy, refit.InPlaceUpdateStrategy{}).GracePeriodSeconds
}

func (s snapshot) grace() time.Duration {
	if seconds := s.givenGrace(); seconds != nil {
		return time.Duration(*seconds) * time.Second
	}
	return defaultGrace
}
