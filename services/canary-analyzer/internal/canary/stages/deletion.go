package stages

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// sameApply is how long after an edit of the target the deletion of another object counts as part of the same apply.
const sameApply = 5 * time.Second

// orphansObjects reports whether the user has deleted the Canary with --cascade=orphan, to keep its primary serving.
// The garbage collector may have finished with that, and removed its finalizer, before Refit looks.
func (d *decider) orphansObjects() bool {
	return d.PrimaryOrphaned || slices.Contains(d.Canary.Finalizers, metav1.FinalizerOrphanDependents)
}

// mayHandBack reports whether the target's revision may have the traffic. It may if it was promoted, or if it came
// along with the deletion, as when Helm rolls back to before the Canary. The user has then asked for that template with
// no Canary. It may not if it was rejected, or if the deletion cut its run short.
func (d *decider) mayHandBack() bool {
	run, latest := d.run, d.TargetRevision
	switch {
	case latest == d.status.LastPromotedSpec:
		return true
	case latest == "" || d.spec.Suspend:
		return false
	case latest != run.Revision:
		return true
	default:
		justStarted := d.Canary.DeletionTimestamp.Sub(run.StartedAt.Time) < sameApply && len(run.Steps) == 0
		return justStarted && run.Outcome != flagger.OutcomeRejected
	}
}

// restoring scales the target up to take the traffic back, for a deleted Canary.
func (d *decider) restoring() {
	// Refit never edits the user's template. If that must get no traffic, the primary goes on serving without its Canary.
	if !d.mayHandBack() {
		const format = "%s %s has a revision that was not promoted, so its primary stays and goes on serving."
		d.warn("PrimaryKept", fmt.Sprintf(format, d.spec.TargetRef.Kind, d.spec.TargetRef.Name))
		d.Plan.Action = FinalizeAndOrphan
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
