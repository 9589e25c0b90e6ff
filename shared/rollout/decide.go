package rollout

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/budget"
	"refit.dev/shared/bus"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/preflight"
	"refit.dev/shared/rollout/assess"
	"refit.dev/shared/rollout/plan"
	"refit.dev/shared/rollout/revisions"
	"refit.dev/shared/rollout/snapshot"
	"refit.dev/shared/rollout/status"
	"refit.dev/shared/rollout/strategy"
	"refit.dev/shared/rollout/workingset"
)

// Decision is what one reconcile should store and do.
type Decision struct {
	Status refit.RolloutStatus
	Counts Counts
	// Writes are the changes to make to pods.
	Writes []PodWrite
	// Removals are the pods to evict or delete.
	Removals []Removal
	// Reattachments are the detached pods to give back to their ReplicaSets.
	Reattachments []*corev1.Pod
	// Replacing is set if pods are replaced. The Driver makes only the Writes, and leaves this to its caller.
	Replacing *Replacing
	// InjectionChanged is set if Status changes which revision the injector gives new pods.
	InjectionChanged bool
	// ReadySince has the time at which each container of an Unfinished pod was first seen ready. The next reconcile gets
	// it back in Cluster, because a pod's status has no such time.
	ReadySince map[snapshot.ContainerRun]time.Time
	// Pulls has the preflight requests whose results the rollout still needs, by snapshot.PullKey.
	Pulls map[string]preflight.Request
	// NeedRecreation has the UIDs of the pods that cannot reach their revision in place.
	NeedRecreation map[types.UID]bool
	// EndedReservations has, for each PodDisruptionBudget, the pods whose reservations can be removed.
	EndedReservations map[*budget.Budget][]string
	// Renewals has those whose reservations would otherwise lapse.
	Renewals map[*budget.Budget][]string
	// Progress is set while the analyzer needs to hear about a run.
	Progress *bus.Progress
	// PodsSettled is set once every pod that may move runs the stable revision and none is being updated.
	PodsSettled bool
	// Withdrawn counts the pods that still have to be rolled back, and can be.
	Withdrawn int
	// Awaited counts the pods that are down after the writes. It is zero if more pods could be updated at once. The
	// Driver reconciles less often while it awaits many.
	Awaited int
	// Draining is set while a pod is out of its Services and waits for this rollout to change it.
	Draining bool
	// Paused is set if the rollout is paused or frozen.
	Paused bool
	// WakeAt is when a grace period or a deadline next ends, if one is running.
	WakeAt time.Time
}

// Decide works out a rollout's next status and what to do to its pods, and brings its WorkingSet up to date. If the
// input has only the pods that the set selected, and those are not enough, it returns ErrNeedsAllPods.
func Decide(set *WorkingSet, input Input, cluster Cluster) (Decision, error) {
	state := revisions.Next(input, cluster)
	assessed := plan.Order(assess.Pods(input, cluster, state))

	move := updateInPlace
	if assessed.ReplacementCause() != "" {
		move = replace
	}
	moved, err := move(assessed)
	if err != nil {
		return Decision{}, err
	}
	next, advanced, actions := moved.plan, moved.status, moved.actions
	reservations := strategy.KeepReservations(assessed, actions)

	report := status.Describe(assessed, next, advanced, status.Activity{
		DrainsContinued: moved.drainsContinued,
		Evicted: slices.ContainsFunc(
			actions.Removals,
			func(removal Removal) bool { return isNew(assessed, removal) },
		),
		Evictions: actions.Evictions,
	})

	err = set.Record(&workingset.Result{Rollout: assessed, Plan: next, Writes: actions.Writes, Report: report})
	if err != nil {
		return Decision{}, err
	}

	return Decision{
		Status:            report.Status,
		Counts:            report.Counts,
		Writes:            actions.Writes,
		Removals:          actions.Removals,
		Reattachments:     actions.Reattachments,
		Replacing:         moved.replacing,
		InjectionChanged:  revisions.ChangesInjection(input, cluster, advanced),
		ReadySince:        assessed.ReadySince,
		Pulls:             next.Pulls,
		NeedRecreation:    report.NeedRecreation,
		EndedReservations: reservations.Ended,
		Renewals:          reservations.Renewals,
		Progress:          report.Progress,
		PodsSettled:       report.PodsSettled,
		Withdrawn:         report.Withdrawn,
		Awaited:           next.Awaited,
		Draining:          report.Draining,
		Paused:            input.Limits.Paused,
		WakeAt:            cluster.Sooner(assessed.WakeAt, actions.WakeAt, reservations.WakeAt, report.WakeAt),
	}, nil
}

// isNew is false for a removal that only repeats or completes one that an earlier reconcile began.
func isNew(assessed assess.Rollout, removal Removal) bool {
	_, detached := podupdate.DetachmentOf(removal.Pod)
	return !detached &&
		!slices.ContainsFunc(assessed.Evicting, func(pod *assess.Pod) bool { return pod.Pod == removal.Pod })
}

// movement is the result of the pipeline stages that differ between updating in place and replacing.
type movement struct {
	plan            plan.Plan
	status          refit.RolloutStatus
	actions         strategy.Actions
	replacing       *Replacing
	drainsContinued bool
}

func updateInPlace(assessed assess.Rollout) (movement, error) {
	drains, err := strategy.ContinueDrains(assessed)
	if err != nil {
		return movement{}, err
	}
	next := plan.AwaitPulls(assessed, plan.InPlace(assessed, drains.Reserved))
	next = plan.GuardNewPods(assessed, next)
	advanced := status.Advance(assessed, next)
	actions, err := strategy.InPlace(assessed, next, advanced, drains)
	return movement{plan: next, status: advanced, actions: actions, drainsContinued: len(drains.Writes) > 0}, err
}

func replace(assessed assess.Rollout) (movement, error) {
	next := plan.Replace(assessed)
	advanced := status.Advance(assessed, next)
	actions, replacing := strategy.Replace(assessed, next, advanced)
	return movement{plan: next, status: advanced, actions: actions, replacing: replacing}, nil
}
