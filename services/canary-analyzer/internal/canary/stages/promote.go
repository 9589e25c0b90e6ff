package stages

import (
	"fmt"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// ReasonSkipped is the reason of a promotion that had no analysis.
const ReasonSkipped = "AnalysisSkipped"

// promote starts giving the primary the run's revision.
func (d *decider) promote() {
	skipped := d.skipsAnalysis() || len(d.run.Steps) == 0
	reason, message := "Passed", "It passed its analysis."
	if skipped {
		reason, message = ReasonSkipped, "Its analysis was skipped."
	}
	d.status.Phase = flagger.Promoting
	d.setOutcome(flagger.OutcomePromoted, reason, message)

	// The canary first takes all the traffic in three cases. Blue-green switches every client at once. A primary
	// with the Recreate strategy has no pods for a while. And a Service cannot lead to pods on two ports.
	switchesAtOnce := d.Settings.Strategy == BlueGreen && !skipped
	if d.Settings.HasRouter && (switchesAtOnce || d.Recreates || d.MovesPort) {
		d.enter(flagger.StageCovering)
	} else {
		d.enter(flagger.StageUpdating)
	}
	d.event("Promoting", fmt.Sprintf("Giving the primary %s. %s", d.run.Revision, message))
}

// routeAllToCanary gives the canary every request, if there is a router to do that.
func (d *decider) routeAllToCanary() {
	if d.Settings.HasRouter {
		d.setRoute(flagger.Route{Weight: 100})
	}
}

// covering moves all the traffic to the canary, before the primary is updated.
func (d *decider) covering() {
	switch {
	case d.run.Route == flagger.Route{Weight: 100}:
		if d.awaitDrain() {
			d.enter(flagger.StageUpdating)
		} else if d.run.RoutedAt == nil {
			d.rejectIfRouteIsLate()
		}
	case d.TargetRevision != d.run.Revision:
		// The target's status now describes a newer template, so it cannot show that the canary is ready. The primary
		// is updated under traffic instead, by its own strategy.
		d.enter(flagger.StageUpdating)
	case d.canaryReady(100) && d.TargetHeld:
		d.clearProgress()
		d.routeAllToCanary()
		d.awaitRoute()
	default:
		d.awaitCanary()
	}
}

// updating waits for the primary to be ready on the run's revision.
func (d *decider) updating() {
	primaryDown := d.Primary.Available == 0 && d.Primary.Wanted > 0
	if primaryDown && d.Target.Available > 0 && d.TargetHeld {
		d.routeAllToCanary()
	}
	updated := d.PrimaryRevision == d.run.Revision
	switch {
	case updated && d.Primary.ready(d.Settings.PrimaryReady):
		d.enter(flagger.StageReturning)
	case d.primaryStuck(d.run.Revision):
		const format = "The primary did not get ready on it in time, and goes back to %s. %s."
		d.reject("PromotionFailed", fmt.Sprintf(format, d.status.LastPromotedSpec, describePods("It", d.Primary)))
	default:
		d.wait("AwaitingPrimary", describePods("The primary", d.Primary)+".")
	}
}
