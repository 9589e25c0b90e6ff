package stages

import (
	"fmt"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/steering"
)

// ReasonNotKept is the reason for an object of the user's that would not work for the primary.
const ReasonNotKept = "NotKept"

// initialize starts a new Canary's first run, attempt 0, which creates the primary and judges nothing.
func (d *decider) initialize() {
	d.newRun(0, flagger.StageCopying)
	d.status.Phase = flagger.Initializing
}

// copying waits for the first primary to be ready. The target goes on serving meanwhile.
func (d *decider) copying() {
	run := d.run
	ready := d.PrimaryRevision == run.Revision && d.Primary.ready(d.Settings.PrimaryReady)
	if !ready && run.Outcome != flagger.OutcomePromoted {
		d.followTarget()
	}
	switch {
	case d.deleted():
		d.Plan.Action = Finalize
	case d.commands.Aborts(run.Name) && !d.commands.Retries(run.Name):
		d.failInitialization(steering.ReasonAborted, "The initialization was aborted. The target goes on serving.")
	case ready && d.TakeoverProblem.Reason != "":
		d.stall(d.TakeoverProblem)
	case ready:
		d.status.Phase = flagger.Initializing
		d.setOutcome(flagger.OutcomePromoted, "", "")
		d.enter(flagger.StageSwitching)
	case d.primaryStuck(run.Revision):
		const format = "The first primary made no progress for %s. The target goes on serving until it is."
		d.failInitialization("PrimaryNotReady", fmt.Sprintf(format, d.Settings.ProgressDeadline))
	default:
		d.wait("AwaitingPrimary", describePods("The primary", d.Primary)+".")
	}
}

// followTarget gives the first primary the target's latest revision. There is no stable revision to protect yet, and
// otherwise a first version that never becomes ready could not be fixed.
func (d *decider) followTarget() {
	latest := d.TargetRevision
	runHasIt, primaryHasIt := d.run.Revision == latest, d.status.LastPromotedSpec == latest
	if latest == "" || (runHasIt && primaryHasIt) {
		return
	}
	d.run.Revision = latest
	d.clearProgress()
	d.setOutcome("", "", "")
	d.status.Phase = flagger.Initializing
	d.status.LastPromotedSpec = latest
	d.recordApplied()
}

func (d *decider) failInitialization(reason, message string) {
	if d.run.Reason != reason {
		d.alert(refit.SeverityError, reason, message)
	}
	d.status.Phase = flagger.Failed
	d.run.Reason = reason
	d.run.Message = message
	d.stall(Problem{Reason: reason, Message: message})
}

// switching waits for the traffic to move from the target to the first primary.
func (d *decider) switching() {
	if d.awaitDrain() {
		d.enter(flagger.StageStopping)
	} else if d.run.RoutedAt == nil {
		d.stallIfLate()
	}
}
