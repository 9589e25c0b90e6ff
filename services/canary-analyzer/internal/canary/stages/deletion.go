package stages

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// sameApply is how close in time an edit of the target and the deletion of another object must be, to count as parts
// of one apply.
const sameApply = 5 * time.Second

// reasonDeleted is the reason of a run that the Canary's deletion has ended.
const reasonDeleted = "Deleted"

// orphansObjects reports whether the user has deleted the Canary with --cascade=orphan, to keep its primary serving.
// The garbage collector may have finished with that, and removed its finalizer, before Refit looks.
func (d *decider) orphansObjects() bool {
	return d.PrimaryOrphaned || slices.Contains(d.Canary.Finalizers, metav1.FinalizerOrphanDependents)
}

// actionWithoutHandBack says how a deleted Canary goes if it hands no traffic back to its target.
// It returns DoNothing if the target has to get the traffic first.
func (d *decider) actionWithoutHandBack() Action {
	switch {
	case !d.spec.HandsBack() || !d.Target.Exists || d.orphansObjects():
		return Finalize
	case d.run == nil && d.Primary.Exists:
		// Refit never adopted this primary, and it may be all that serves.
		return FinalizeAndOrphan
	case d.run == nil:
		return Finalize
	default:
		return DoNothing
	}
}

// ActionIfUnrunnable says how a deleted Canary goes if it cannot be run, and so cannot hand the traffic back.
// It returns DoNothing if the deletion has to wait.
// It reads only the Canary, and whether the target and the primary exist.
func ActionIfUnrunnable(snapshot Snapshot) Action {
	d := newDecider(snapshot)
	// With no primary of its own there is nothing to wait for. Its Services and its route may still be in use.
	if d.spec.HandsBack() && d.Target.Exists && (!d.Primary.Exists || d.orphansObjects()) {
		return FinalizeAndOrphan
	}
	return d.actionWithoutHandBack()
}

// recordHandBack notes a revision that came together with the deletion, as when Helm rolls back to before the Canary.
// The user has then asked for that template with no Canary. A later revision is not noted. Its apply may have
// the Canary in it again, and the user then expects it to be judged. Nor is one that a run has rejected.
func (d *decider) recordHandBack() {
	wasRejected := slices.Contains(d.status.RejectedSpecs, d.TargetRevision)
	if !d.deleted() || d.spec.Suspend || d.TargetRevision == "" || wasRejected {
		return
	}
	run, deletedAt := d.run, d.Canary.DeletionTimestamp.Time
	// Some tools delete first and apply afterwards, so an edit within sameApply of the deletion counts too.
	// It does not once the deletion waits, or a restart could give a rejected image the traffic.
	waits := run.Outcome == flagger.OutcomeRejected && run.Revision == d.status.LastAppliedSpec
	firstSeen := d.Canary.Status.Phase != flagger.Terminating
	if !firstSeen && (waits || d.Now.Sub(deletedAt) >= sameApply) {
		return
	}
	justStarted := run.Outcome == "" && len(run.Steps) == 0 && deletedAt.Sub(run.StartedAt.Time) < sameApply
	if d.TargetRevision != run.Revision || justStarted {
		d.status.HandBackSpec = d.TargetRevision
	}
}

// mayHandBack reports whether the target's revision may have the traffic. It may if a run or the user has promoted it,
// or if it came together with the deletion.
func (d *decider) mayHandBack() bool {
	latest := d.TargetRevision
	promotedByHand := latest == d.run.Revision && d.promotedByHand()
	return latest != "" && (latest == d.status.LastPromotedSpec || latest == d.status.HandBackSpec || promotedByHand)
}

// beginHandBack is the stage between runs, for a deleted Canary.
//
// Refit never edits the user's template. While that must get no traffic, the Canary stays and its primary serves.
// Without the Canary, the user's next apply would point the Service at a target that has no pods.
func (d *decider) beginHandBack() {
	run := d.run
	switch {
	case d.mayHandBack():
		d.enter(flagger.StageRestoring)
	case d.TargetRevision == "":
		d.stall(d.TargetProblem)
	case !d.stillRejected():
		// As with any rejection, the user's tools then fail at once, and the user has a run to promote.
		d.nextRun(flagger.StageReturning)
		d.recordApplied()
		d.rejectForDeletion("No run can judge it, since the Canary is being deleted.")
	default:
		const format = "%s was rejected. %s The deletion waits, and the primary serves. " +
			"Revert %s %s and its ConfigMaps and Secrets, or give it the traffic with `kubectl refit promote canary/%s`."
		target := d.spec.TargetRef
		message := fmt.Sprintf(format, run.Revision, run.Message, target.Kind, target.Name, d.Canary.Name)
		if d.commands.Aborts(run.Name) || run.PromotionCancelled || run.Reason == flagger.ReasonUndone {
			message += " That needs `kubectl refit retry` first."
		}
		d.stall(Problem{Reason: "TargetNotPromoted", Message: message})
	}
}

// rejectForDeletion ends a run that the deletion keeps from being judged. The user may promote its revision, and so is
// told if that has failed before.
func (d *decider) rejectForDeletion(message string) {
	if slices.Contains(d.status.RejectedSpecs, d.run.Revision) {
		message += " An earlier run rejected it too."
	}
	d.reject(reasonDeleted, message)
}

// restoring scales the target up to take the traffic back, for a deleted Canary.
func (d *decider) restoring() {
	if !d.mayHandBack() {
		d.enter(flagger.StageEnded)
		return
	}
	largeEnough := !d.Target.Scales || d.Target.Wanted >= d.Primary.Wanted
	if !largeEnough || !d.Target.serving(d.Settings.CanaryReady) {
		const meanwhile = "The primary serves, and the deletion waits, until those pods are available."
		d.wait("AwaitingTarget", describePods("The target", d.Target)+". "+meanwhile)
		d.Stalled = d.stuck(d.Target)
		return
	}
	// A tool that deletes first may be about to apply a rejected template, which nothing stops once the target serves.
	if len(d.status.RejectedSpecs) > 0 && !d.reached(d.Canary.DeletionTimestamp.Add(sameApply)) {
		d.wait("AwaitingTarget", "The primary serves for a few more seconds, in case a rejected template follows.")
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
