package strategy

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/budget"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout/assess"
	"refit.dev/shared/rollout/plan"
)

// Replacing is what a workload's controller has to do to replace pods. How it makes and removes them depends on the
// workload's kind, which the engine does not know.
type Replacing struct {
	// Cause says why pods are not updated in place.
	Cause string
	// Add has how many pods to create of each revision, in addition to the existing pods.
	Add map[string]int
	// Leaving has the pods that are on their way out, and Waiting those whose turn it is next.
	Leaving, Waiting []Departure
}

// Departure is a pod that gives way to one of another revision.
type Departure struct {
	Pod *corev1.Pod
	// To is the revision of its replacement.
	To string
	// Drained is set once the pod may be deleted.
	Drained bool
}

// Replace takes the plan's pods out of service. A serving pod is first entered in its PodDisruptionBudgets and
// drained, as for an update in place, and is deleted in a later reconcile. status is the one that this reconcile will
// store.
func Replace(rollout assess.Rollout, next plan.Plan, status refit.RolloutStatus) (Actions, *Replacing) {
	b := newBuilder(&rollout, Actions{WakeAt: next.Replacement.WakeAt})
	replacing := &Replacing{Cause: rollout.ReplacementCause(), Add: next.Replacement.Add}
	departure := func(pod *assess.Pod, drained bool) Departure {
		return Departure{Pod: pod.Pod, To: b.Goal.Destination(pod.Revision), Drained: drained}
	}
	leaving := map[*assess.Pod]bool{}
	for _, move := range next.Moves {
		leaving[move.Pod] = true
		if move.Disrupts {
			b.beginRemoval(move.Pod, status.StartedAt)
		}
		replacing.Leaving = append(replacing.Leaving, departure(move.Pod, !move.Disrupts))
	}
	for _, pod := range next.Replacement.Leaving {
		if !b.reservationLapsed(pod) {
			leaving[pod] = true
			replacing.Leaving = append(replacing.Leaving, departure(pod, b.drainOver(pod)))
		}
	}
	for _, pod := range next.Replacement.Waiting {
		replacing.Waiting = append(replacing.Waiting, departure(pod, false))
	}
	for _, pod := range rollout.Pods {
		if leaving[pod] {
			continue
		}
		if pod.Record.Draining {
			b.cancelDrain(pod, "")
			continue
		}
		// An update in place may have been under way when the rollout turned to replacing pods.
		b.finishUpdate(pod)
	}
	return b.actions, replacing
}

// beginRemoval records on a serving pod that it is about to be removed, so that no other rollout updates it.
func (b *builder) beginRemoval(pod *assess.Pod, startedAt *metav1.Time) {
	// With no other pod to take its traffic, a drain would only lengthen the outage.
	othersServe := slices.ContainsFunc(b.Pods, func(other *assess.Pod) bool { return other != pod && other.Available() })
	intent := podupdate.Record{
		Revision:            b.Goal.Destination(pod.Revision),
		From:                pod.Revision,
		Removing:            true,
		ClosesReadinessGate: pod.NeedsDrain && podupdate.HasReadinessGate(pod.Pod) && othersServe,
	}
	if startedAt != nil {
		intent.Rollout = startedAt.Unix()
	}
	write := PodWrite{Reserve: pod.BindingBudgets()}
	if len(write.Reserve) > 0 {
		intent.ReservedAt = b.Cluster.Timestamp()
	}
	write.Write = podupdate.Prepare(b.owner, pod.Record, intent, b.Cluster.Now)
	b.queue(pod, write)
}

// drainOver reports whether a leaving pod has had its grace period, if it gets one.
func (b *builder) drainOver(pod *assess.Pod) bool {
	if !pod.Record.Draining || !pod.Record.ClosesReadinessGate {
		return true
	}
	endsAt, over := b.drainEnd(pod)
	b.wakeAt(endsAt)
	return over
}

// reservationLapsed reports whether a budget counts a leaving pod as healthy again, as it does after this service has
// been away for long. Such a pod goes back in service, and waits for its budget like any other.
func (b *builder) reservationLapsed(pod *assess.Pod) bool {
	reservedAt := pod.Record.ReservedAt
	if !podhealth.Ready(pod.Pod) || reservedAt == nil || !pod.Record.Draining {
		return false
	}
	unreserved := func(covering *budget.Budget) bool { return covering.ReservedAt(pod.Pod.Name) == nil }
	expired := b.Cluster.Now.Sub(reservedAt.Time) > budget.ReservationLifetime
	return expired && slices.ContainsFunc(pod.BindingBudgets(), unreserved)
}
