package stages

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// sameApply is how long after an edit of the target the deletion of another object counts as part of the same apply.
const sameApply = 5 * time.Second

// orphansObjects reports whether the user has deleted the Canary with --cascade=orphan, to keep its primary serving.
// The garbage collector may have finished with that, and removed its finalizer, before Refit looks.
func (d *decider) orphansObjects() bool {
	return d.PrimaryOrphaned || slices.Contains(d.Canary.Finalizers, metav1.FinalizerOrphanDependents)
}

// ActionIfUnrunnable says how a deleted Canary goes if it cannot be run, and so cannot hand the traffic back.
// It returns DoNothing if the deletion has to wait.
// It reads only the Canary, and whether the target and the primary exist.
func ActionIfUnrunnable(snapshot Snapshot) Action {
	d := newDecider(snapshot)
	switch {
	case !d.spec.HandsBack():
		return Finalize
	case d.run == nil:
		// Refit never ran this Canary, so a primary that it owns may be all that serves.
		return FinalizeAndOrphan
	case !d.Target.Exists:
		return Finalize
	case !d.Primary.Exists || d.orphansObjects():
		return FinalizeAndOrphan
	default:
		return DoNothing
	}
}

// mayHandBack reports whether the target's revision may have the traffic. It may if it was promoted, or if it came
// with or after the deletion, as when Helm rolls back to before the Canary. The user has then asked for that template
// with no Canary. It may not if it was rejected, or if the deletion cut its run short.
func (d *decider) mayHandBack() bool {
	run, latest := d.run, d.TargetRevision
	// A Secret that rotates while the deletion waits makes a new revision, and must not release the run's template.
	unproven := latest == run.Revision || (d.TargetHasRunTemplate && run.Revision != d.status.LastPromotedSpec)
	switch {
	case latest == d.status.LastPromotedSpec:
		return true
	case latest == "":
		return false
	case d.commands.Promotes(run.Name) && d.canBePromotedByHand():
		return true
	case d.spec.Suspend:
		return false
	case !unproven:
		return true
	default:
		justStarted := d.Canary.DeletionTimestamp.Sub(run.StartedAt.Time) < sameApply && len(run.Steps) == 0
		return justStarted && run.Outcome != flagger.OutcomeRejected
	}
}

// canBePromotedByHand is false after an abort or an undo, since both win over a promotion.
func (d *decider) canBePromotedByHand() bool {
	return !d.commands.Aborts(d.run.Name) && d.run.Reason != flagger.ReasonUndone
}

// beginHandBack is the stage between runs, for a deleted Canary.
//
// Refit never edits the user's template. While that must get no traffic, the Canary stays and its primary serves.
// Without the Canary, the user's next apply would point the Service at a target that has no pods.
func (d *decider) beginHandBack() {
	if d.mayHandBack() {
		d.enter(flagger.StageRestoring)
		return
	}
	if d.TargetRevision == "" {
		d.stall(d.TargetProblem)
		return
	}
	const format = "The deletion waits and the primary serves, since %s %s has a revision that was not promoted. Revert it"
	message := fmt.Sprintf(format, d.spec.TargetRef.Kind, d.spec.TargetRef.Name)
	if d.canBePromotedByHand() {
		message += ", or give it the traffic by annotating the Canary with " + refit.PromoteAnnotation + "=" + d.run.Name
	}
	d.stall(Problem{Reason: "TargetNotPromoted", Message: message + "."})
}

// restoring scales the target up to take the traffic back, for a deleted Canary.
func (d *decider) restoring() {
	if !d.mayHandBack() {
		d.enter(flagger.StageEnded)
		return
	}
	largeEnough := !d.Target.Scales || d.Target.Wanted >= d.Primary.Wanted
	if !largeEnough || !d.Target.serving(d.Settings.CanaryReady) {
		const advice = "To delete the Canary without it, set revertOnDeletion to false."
		d.wait("AwaitingTarget", describePods("The target", d.Target)+". "+advice)
		d.Stalled = d.stuck(d.Target)
		return
	}
	d.run.RoutedAt = nil
	d.enter(flagger.StageHandingBack)
}

// handingBack waits for the traffic to move from the primary to the target.
func (d *decider) handingBack() {
	if d.awaitDrain() {
		d.Plan.Action = Finalize
	} else if d.run.RoutedAt == nil {
		d.stallIfLate()
	}
}
