package stages

import (
	"fmt"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// restoring gets the target ready to take the traffic back. One that holds a revision which was never
// promoted does not get it, and its template is the user's: so the primary stays, without its Canary.
func (d *decider) restoring() {
	switch {
	case d.Live != d.status.LastPromotedSpec:
		d.Plan.Finish, d.Plan.Keep = true, true
		d.Events = append(d.Events, Event{Reason: "PrimaryKept", Warning: true, Message: fmt.Sprintf(
			"%s %s has a revision that was not promoted, so its primary stays and goes on serving.",
			d.spec.TargetRef.Kind,
			d.spec.TargetRef.Name,
		)})
	case d.Target.serving(d.Settings.CanaryReady) && (!d.Target.Scales || d.Target.Wanted >= d.Primary.Wanted):
		d.run.RoutedAt = nil
		d.enter(flagger.StageHandingBack)
	default:
		d.wait(
			"AwaitingTarget",
			count("The target", d.Target)+". To delete the Canary without it, turn off revertOnDeletion.",
		)
	}
}

func (d *decider) handingBack() { d.Plan.Finish = d.drained() }
