package stages

import (
	"fmt"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// interrupt ends a run for what has happened outside it.
func (d *decider) interrupt() {
	run := d.run
	undecided := run.Attempt > 0 && run.Outcome == ""
	// Until the canary's pods are gone, a promotion can still be taken back.
	promoting := run.Attempt > 0 && run.Outcome == flagger.OutcomePromoted && d.status.LastPromotedSpec != run.Revision
	switch {
	case !undecided && !promoting:
	case d.commands.Abort == run.Name:
		d.reject("Aborted", "It was aborted with the annotation "+refit.AbortAnnotation+".")
	case d.commands.Retry == run.Name:
		d.supersede("Retried", "It is started again, as the annotation "+refit.RetryAnnotation+" asks.")
	case promoting:
	case d.deleted():
		d.supersede("Deleted", "The Canary is being deleted.")
	case d.Live == d.status.LastPromotedSpec:
		d.supersede("Reverted", "The target is back at the promoted revision.")
	case d.Live != run.Revision:
		d.supersede("Superseded", "The target or one of its configs has changed.")
	case d.gated() && d.Gate.Phase == refit.RunRejected:
		d.reject(d.Gate.Verdict.Reason, "Gate "+run.Gate+": "+d.Gate.Verdict.Message)
	}
}

func (d *decider) settle(outcome flagger.Outcome, reason, message string, stage flagger.Stage) {
	d.run.Outcome, d.run.Reason, d.run.Message = outcome, reason, message
	d.enter(stage)
}

func (d *decider) reject(reason, message string) {
	d.status.Phase = flagger.Failed
	d.settle(flagger.OutcomeRejected, reason, message, flagger.StageReturning)
	d.tell(refit.SeverityError, reason, fmt.Sprintf("Rolling back %s. %s", d.run.Revision, message))
}

func (d *decider) supersede(reason, message string) {
	d.status.Phase = flagger.Progressing
	d.settle(flagger.OutcomeSuperseded, reason, message, flagger.StageReturning)
	d.tell("", reason, fmt.Sprintf("Ending the run of %s. %s", d.run.Revision, message))
}

// ReasonSkipped is that of a promotion with no analysis.
const ReasonSkipped = "AnalysisSkipped"

func (d *decider) promote() {
	reason, message := "Passed", "It passed its analysis."
	if d.skips() || len(d.run.Steps) == 0 {
		reason, message = ReasonSkipped, "Its analysis was skipped."
	}
	// Blue-green moves all traffic at once, and a primary that is recreated has no pods for a while.
	stage := flagger.StageUpdating
	if d.Settings.Routes && (d.Recreates || (d.Settings.Strategy == BlueGreen && reason != ReasonSkipped)) {
		stage = flagger.StageCovering
	}
	if d.spec.AutoscalerRef == nil {
		d.run.Capacity = d.Target.Wanted
	}
	d.status.Phase = flagger.Promoting
	d.settle(flagger.OutcomePromoted, reason, message, stage)
	d.tell("", "Promoting", fmt.Sprintf("Giving the primary %s. %s", d.run.Revision, message))
}

// cover gives the canary every request, where the strategy has a route for that.
func (d *decider) cover() {
	if d.Settings.Routes {
		d.route(flagger.Route{Weight: 100})
	}
}

func (d *decider) covering() {
	switch {
	case d.run.Route.Weight == 100 && !d.run.Route.Mirror:
		if d.drained() {
			d.enter(flagger.StageUpdating)
		} else if d.run.RoutedAt == nil && d.overdue() {
			d.reject("RouteNotAccepted", fmt.Sprintf("The route did not take the new weight within %s.", d.Settings.Progress))
		}
	// With a newer template waiting, the canary cannot be told ready. The primary's own strategy has to do.
	case d.Live != d.run.Revision:
		d.enter(flagger.StageUpdating)
	case d.canaryReady(100) && d.Guarded:
		d.cover()
		d.routed()
	default:
		d.awaitCanary()
	}
}

func (d *decider) updating() {
	updated := d.PrimaryRevision == d.run.Revision
	if d.Primary.Available == 0 && d.Primary.Wanted > 0 && d.Target.Available > 0 && d.Guarded {
		d.cover()
	}
	switch {
	case updated && d.Primary.ready(d.Settings.PrimaryReady):
		d.enter(flagger.StageReturning)
	case (updated && d.Primary.Stuck) || d.overdue():
		d.reject(
			"PromotionFailed",
			fmt.Sprintf(
				"The primary did not get ready on it in time, and goes back to %s. %s.",
				d.status.LastPromotedSpec,
				count("It", d.Primary),
			),
		)
	default:
		d.wait("AwaitingPrimary", count("The primary", d.Primary)+".")
	}
}
