package stages

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

const maxMessage = 4096

// Routed notes that the router has been given the run's route, and what it still waits for, if anything.
// A step's time counts from when it waits for nothing.
func (d *Decision) Routed(waiting string, settings Settings, now time.Time) {
	run := d.Status.Run
	d.Status.CanaryWeight = run.Route.Weight
	switch {
	case run.RoutedAt != nil:
	case waiting != "":
		d.Waiting = Problem{"AwaitingRoute", "Waiting for the route: " + waiting + "."}
	default:
		run.RoutedAt = new(metav1.NewMicroTime(now.Truncate(time.Microsecond)))
		if last := len(run.Steps) - 1; run.Stage == flagger.StageAnalysing && run.Pending == nil && last >= 0 {
			run.Steps[last].At, run.NextCallAt = metav1.NewTime(
				now,
			), new(
				metav1.NewMicroTime(run.RoutedAt.Add(settings.Interval)),
			)
		}
	}
}

// Conclude returns the status with its conditions. live is the target's revision.
func (d *Decision) Conclude(live string, generation int64, now time.Time) flagger.CanaryStatus {
	status := *d.Status.DeepCopy()
	status.ObservedGeneration = generation
	set := func(kind string, value metav1.ConditionStatus, problem Problem) {
		i := slices.IndexFunc(status.Conditions, func(condition flagger.Condition) bool { return condition.Type == kind })
		if i < 0 {
			i, status.Conditions = len(status.Conditions), append(status.Conditions, flagger.Condition{Type: kind})
		}
		condition, stamp := &status.Conditions[i], new(metav1.NewTime(now.Truncate(time.Second)))
		if condition.Status != value {
			condition.LastTransitionTime = stamp
		}
		if condition.Status != value || condition.Reason != problem.Reason {
			condition.LastUpdateTime = stamp
		}
		condition.Status, condition.Reason, condition.ObservedGeneration = value, problem.Reason, generation
		condition.Message = strings.ToValidUTF8(problem.Message[:min(len(problem.Message), maxMessage)], "")
	}
	summary := d.summary()
	// A revision that waits for its run is not promoted, whatever became of the one before.
	good := (status.Phase == flagger.Initialized || status.Phase == flagger.Succeeded) &&
		(live == "" || live == status.LastPromotedSpec)
	failed, promoted := status.Phase == flagger.Failed, metav1.ConditionUnknown
	if good || failed {
		promoted = holds(good)
	}
	set(refit.ConditionPromoted, promoted, Problem{cmp.Or(string(status.Phase), summary.Reason), summary.Message})
	set(refit.ConditionReady, holds(good && !d.Stalled), summary)
	set(
		refit.ConditionReconciling,
		holds(!good && !d.Stalled && !d.Plan.Frozen && (!failed || d.Waiting.Reason != "")),
		Problem{Reason: summary.Reason},
	)
	stalled := d.Stalled || (failed && d.Waiting.Reason == "")
	if !stalled {
		summary.Message = ""
	}
	set(refit.ConditionStalled, holds(stalled), summary)
	return status
}

// PhaseOf puts a Canary's state in the terms of the other kinds of rollout.
func PhaseOf(status flagger.CanaryStatus) refit.RolloutPhase {
	is := func(kind string) bool {
		return slices.ContainsFunc(status.Conditions, func(condition flagger.Condition) bool {
			return condition.Type == kind && condition.Status == metav1.ConditionTrue
		})
	}
	rejected := status.Phase == flagger.Failed && status.Run != nil && status.Run.Outcome == flagger.OutcomeRejected
	switch {
	case is(refit.ConditionReady):
		return refit.PhaseComplete
	case rejected && status.Run.Stage == flagger.StageEnded:
		return refit.PhaseRolledBack
	case is(refit.ConditionStalled):
		return refit.PhaseStalled
	case rejected:
		return refit.PhaseRollingBack
	default:
		return refit.PhaseProgressing
	}
}

func holds(truth bool) metav1.ConditionStatus {
	if truth {
		return metav1.ConditionTrue
	}
	return metav1.ConditionFalse
}

func (d *Decision) summary() Problem {
	run := d.Status.Run
	switch {
	case d.Status.Phase == flagger.Failed && run != nil && run.Outcome == flagger.OutcomeRejected:
		next := cmp.Or(
			d.Waiting.Message,
			"Change the target to go on, or annotate the Canary with "+refit.RetryAnnotation+"="+run.Name+".",
		)
		return Problem{run.Reason, run.Revision + " was rejected. " + run.Message + " " + next}
	case d.Waiting.Reason != "":
		return d.Waiting
	default:
		return Problem{cmp.Or(string(d.Status.Phase), "Pending"), "The primary serves " + d.Status.LastPromotedSpec + "."}
	}
}
