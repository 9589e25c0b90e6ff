package stages

import (
	"fmt"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// restoring scales the target up to take the traffic back, for a deleted Canary.
func (d *decider) restoring() {
	// A revision that was not promoted must get no traffic, and Refit never edits the user's template. So in that case
	// the primary goes on serving, without its Canary.
	if d.TargetRevision != d.status.LastPromotedSpec {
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
