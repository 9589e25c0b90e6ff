package stages

import (
	"fmt"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/steering"
)

// approved reports whether a person has approved what the run would do next. An approval overrides confirm webhooks.
func (d *decider) approved() bool { return d.commands.ApprovedStep(d.run.Name) >= d.nextStepNumber() }

// awaitConfirmation asks the call's confirm webhooks once an interval, and reports whether the run may advance.
func (d *decider) awaitConfirmation(call Call) bool {
	if len(d.spec.Analysis.Hooks(call.Confirm)) == 0 || d.approved() {
		return true
	}
	d.wait("AwaitingConfirmation", "Asking the "+string(call.Confirm)+" hooks.")
	if d.run.LastCall != "" {
		d.wait("AwaitingConfirmation", d.run.LastCall)
		if !d.callDue() {
			return false
		}
	}
	answer, answered := d.call(call)
	if !answered || d.rejectIfAsked(answer) {
		return false
	}
	if answer.Refusal != "" && call.Confirm == flagger.ConfirmPromotion {
		d.status.Phase = flagger.WaitingPromotion
	}
	d.scheduleCall(d.Settings.Interval)
	return d.applyConfirmation(answer)
}

// applyConfirmation reports whether the confirm webhooks agreed. If they have refused until the confirm deadline, the
// Canary's options decide instead.
func (d *decider) applyConfirmation(answer Answer) bool {
	run := d.run
	if answer.Refusal == "" {
		// After the last step, checks pass between one refused promotion and the next. They must not reset the timer,
		// or its deadline would never come.
		if !run.Passed {
			run.RefusedSince = nil
		}
		return true
	}
	d.recordRefusal(answer)

	deadline := d.Settings.ConfirmDeadline
	if deadline == nil || d.Now.Before(run.RefusedSince.Add(*deadline)) {
		return false
	}
	if d.Settings.OnUnconfirmed == refit.InconclusiveProceed {
		message := fmt.Sprintf("%s Going on after %s, as %s asks.", answer.Refusal, *deadline, refit.OnUnconfirmedAnnotation)
		d.alert(refit.SeverityWarn, "Unconfirmed", message)
		run.RefusedSince = nil
		return true
	}
	if d.Settings.OnUnconfirmed == refit.InconclusiveRollBack {
		d.reject("Unconfirmed", fmt.Sprintf("%s That did not change within %s.", answer.Refusal, *deadline))
	}
	return false
}

// recordRefusal reports the wait. The first refusal also starts the timer and raises an alert.
func (d *decider) recordRefusal(answer Answer) {
	run := d.run
	approval := refit.ApproveAnnotation + "=" + steering.Approval(run.Name, d.nextStepNumber())
	run.LastCall = answer.Refusal + " To go on regardless, annotate the Canary with " + approval + "."
	d.wait("AwaitingConfirmation", run.LastCall)
	if run.RefusedSince != nil {
		return
	}
	run.RefusedSince = d.timestamp()
	if answer.Muted {
		d.warn("AwaitingConfirmation", run.LastCall)
	} else {
		d.alert(refit.SeverityWarn, "AwaitingConfirmation", run.LastCall)
	}
}
