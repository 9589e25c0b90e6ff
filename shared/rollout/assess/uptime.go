package assess

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podhealth"
)

// A container with no readiness probe is ready from the moment that it starts, also if it exits three seconds later.
// So being ready proves little, and two kinds of pod count against maxUnavailable until they have stayed up:
//
//   - the first pods of a change that has no Gate, and
//   - any updated pod in which a container has crashed.
//
// Once one pod has stayed up on the revision, the pods that follow count as capacity as soon as they are ready.

// longRunFactor times Limits.MinUptime is the longest that a pod ever has to stay up. A container that ran for longer
// before it exited is not held against the update, or the odd crash that any large fleet has would stop every rollout.
const longRunFactor = 10

// Crash is the latest exit of a container that the rollout answers for, since the pod got its revision.
type Crash struct {
	// Description names the container, and gives its exit code.
	Description string
	// Repeated is set if the container has exited more than once.
	Repeated bool
	ranFor   time.Duration
}

// DescribeCrash names the pod, the container and its exit code. The pod must have a Crash.
func (p *Pod) DescribeCrash() string {
	return "in pod " + p.Pod.Namespace + "/" + p.Pod.Name + ", " + p.Crash.Description
}

// StableIsBroken reports whether some pods run the stable revision, and in all of them a container of the rollout's
// cannot start or keeps crashing.
func (r *Rollout) StableIsBroken() bool {
	onStable := func(pod *Pod) bool { return pod.Revision == r.Goal.Stable }
	works := func(pod *Pod) bool {
		if !onStable(pod) || cannotStart(pod) {
			return false
		}
		crash := r.crashOf(pod)
		return crash == nil || !crash.Repeated || (pod.Available() && r.outlasted(pod, crash))
	}
	return !r.AnyPod(works) && r.AnyPod(onStable)
}

func cannotStart(pod *Pod) bool {
	return slices.ContainsFunc(pod.Containers, func(name string) bool {
		status := podhealth.ContainerStatus(pod.Pod, name)
		return failing(status) && status.State.Waiting != nil
	})
}

func (r *Rollout) outlasted(pod *Pod, crash *Crash) bool {
	return !r.upSince(pod).Add(r.requiredUptime(crash)).After(r.Cluster.Now)
}

// assessUptime marks the pods that have yet to stay up, and works out whether any has stayed up on the newest revision.
func (a *assessor) assessUptime(pods []*Pod) {
	if a.Input.Limits.MinUptime <= 0 {
		a.StayedUp = slices.ContainsFunc(pods, a.servesOnNewest)
		return
	}
	var firstStayedUpAt time.Time
	for _, pod := range pods {
		if a.changedInWork(pod) {
			pod.Crash = a.crashOf(pod)
		}
		if !a.servesOnNewest(pod) {
			continue
		}
		at := later(pod.UpSince, changedAt(pod)).Add(a.requiredUptime(pod.Crash))
		// Of two at the same time the same one has to be chosen in every reconcile, whatever order the pods come in.
		if a.FirstToStayUp == nil || at.Before(firstStayedUpAt) ||
			(at.Equal(firstStayedUpAt) && pod.Pod.UID < a.FirstToStayUp.Pod.UID) {
			firstStayedUpAt, a.FirstToStayUp = at, pod
		}
	}
	a.StayedUp = !firstStayedUpAt.IsZero() && !firstStayedUpAt.After(a.Cluster.Now)
	for _, pod := range pods {
		if pod.Available() && (pod.Crash != nil || a.amongFirstPods(pod, firstStayedUpAt)) {
			a.awaitUptime(pod)
		}
	}
}

func (a *assessor) servesOnNewest(pod *Pod) bool {
	return pod.Revision == a.Goal.Newest() && pod.Available() && !pod.OutsideNamespaces
}

// changedInWork reports whether the pod has its revision because of the rollout's present work.
func (a *assessor) changedInWork(pod *Pod) bool {
	return pod.UpdatedInWork(a.Status.StartedAt) || a.createdOnNewRevision(pod)
}

// amongFirstPods reports whether the pod got a revision that no Gate judges, before any pod had stayed up on it. A
// rollback has no first pods, because it must not wait.
func (a *assessor) amongFirstPods(pod *Pod, firstStayedUpAt time.Time) bool {
	goal := &a.Goal
	if goal.Gated() || len(goal.Withdrawn) > 0 || pod.Revision != goal.Newest() || pod.OutsideNamespaces {
		return false
	}
	untried := goal.Candidate != "" || a.createdOnNewRevision(pod)
	return untried && changedAt(pod).Before(firstStayedUpAt.Truncate(time.Second))
}

// awaitUptime makes a serving pod count against maxUnavailable, unless it has stayed up for long enough.
func (a *assessor) awaitUptime(pod *Pod) {
	stayedUpAt := a.upSince(pod).Add(a.requiredUptime(pod.Crash))
	if !stayedUpAt.After(a.Cluster.Now) {
		pod.Crash = nil
		return
	}
	pod.State = AwaitingMinReady
	pod.StaysUpAt = stayedUpAt
	a.wakeAt(stayedUpAt)
}

// requiredUptime is how long a pod has to stay up. After a crash that is twice as long as the container lasted.
// Otherwise a container that always exits after a minute would let the rollout go on for half of every minute.
func (r *Rollout) requiredUptime(crash *Crash) time.Duration {
	minimum := r.Input.Limits.MinUptime
	if crash == nil {
		return minimum
	}
	return min(max(minimum, 2*crash.ranFor), longRunFactor*minimum)
}

// upSince is when the pod last became ready with its present containers. Readiness is the whole pod's, so it counts
// only for a while after those containers started. An app whose probe keeps failing would otherwise block a sidecar's
// rollout for ever.
func (r *Rollout) upSince(pod *Pod) time.Time {
	started := changedAt(pod)
	for _, name := range pod.Containers {
		if status := podhealth.ContainerStatus(pod.Pod, name); status != nil && status.State.Running != nil {
			started = later(started, status.State.Running.StartedAt.Time)
		}
	}
	if latest := started.Add(longRunFactor * r.Input.Limits.MinUptime); pod.UpSince.After(latest) {
		return latest
	}
	return later(started, pod.UpSince)
}

// changedAt is when the pod's containers got the revision that it has. A change of labels or annotations alone leaves
// them as they were, so the time for which they have run still counts.
func changedAt(pod *Pod) time.Time {
	if pod.Record.Revision == pod.Revision && len(pod.Record.Containers) > 0 {
		return pod.Record.At.Time
	}
	return pod.Pod.CreationTimestamp.Time
}

// crashOf returns the pod's Crash, or nil if it has had none.
func (r *Rollout) crashOf(pod *Pod) *Crash {
	since := changedAt(pod)
	if startedAt := r.Status.StartedAt; startedAt != nil && pod.UpdatedInWork(startedAt) {
		since = later(since, startedAt.Time)
	}
	// Most pods of a fleet are like this, and reading their statuses would be most of the cost of a reconcile.
	if pod.ExitedAt < since.Unix() || pod.Record.Draining || pod.State == StillDown {
		return nil
	}
	for _, name := range pod.Containers {
		status := podhealth.ContainerStatus(pod.Pod, name)
		exit := unplannedExit(pod, status)
		if exit == nil || exit.FinishedAt.Time.Before(since) {
			continue
		}
		ranFor := podhealth.RanFor(exit)
		if ranFor >= longRunFactor*r.Input.Limits.MinUptime {
			continue
		}
		exits := podhealth.Exits(status)
		if pod.Record.Revision == pod.Revision {
			// The restart count includes the pod's life before the update.
			exits = pod.Exits
		}
		return &Crash{
			Description: podhealth.DescribeExit(name, exit),
			Repeated:    exits >= podhealth.CrashLoopExits,
			ranFor:      ranFor,
		}
	}
	return nil
}

// unplannedExit returns a container's latest exit, unless the update caused it. status may be nil.
func unplannedExit(pod *Pod, status *corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	stopped := func(container string) string { return pod.Record.Stopped(pod.Pod, container) }
	return podhealth.Scope{StoppedByUpdate: stopped}.UnplannedExit(status)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
