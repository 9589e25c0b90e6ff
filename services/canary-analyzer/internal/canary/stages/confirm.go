package stages

import (
	"fmt"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// stepNumber is the one that an approval of what the run waits for has to reach.
func (d *decider) stepNumber() int32 {
	if len(d.run.Steps) == 0 {
		return 1
	}
	return d.run.Steps[len(d.run.Steps)-1].Number + 1
}

func (d *decider) approved() bool { return d.commands.ApprovedStep(d.run.Name) >= d.stepNumber() }

// confirmed reports whether a type of confirm hooks lets the run go on, asking them once an interval.
func (d *decider) confirmed(call Call) bool {
	if len(d.spec.Analysis.Hooks(call.Confirm)) == 0 || d.approved() {
		return true
	}
	d.wait("AwaitingConfirmation", "Asking the "+string(call.Confirm)+" hooks.")
	if d.run.LastCall != "" {
		d.wait("AwaitingConfirmation", d.run.LastCall)
		if !d.due() {
			return false
		}
	}
	answer, answered := d.ask(call)
	if !answered || d.rolledBack(answer) {
		return false
	}
	if answer.Refusal != "" && call.Confirm == flagger.ConfirmPromotion {
		d.status.Phase = flagger.WaitingPromotion
	}
	d.callIn(d.Settings.Interval)
	return d.accepts(answer)
}

// accepts reports whether the confirm hooks agreed, or have refused for so long that the run goes on regardless.
func (d *decider) accepts(answer Answer) bool {
	run := d.run
	if answer.Refusal == "" {
		// The checks between two refusals of a promotion do not stop its clock.
		if !run.Passed {
			run.RefusedSince = nil
		}
		return true
	}
	run.LastCall = fmt.Sprintf(
		"%s To go on regardless, annotate the Canary with %s=%s/%d.",
		answer.Refusal,
		refit.ApproveAnnotation,
		run.Name,
		d.stepNumber(),
	)
	d.wait("AwaitingConfirmation", run.LastCall)
	if run.RefusedSince == nil {
		run.RefusedSince = d.stamp()
		event := Event{Reason: "AwaitingConfirmation", Message: run.LastCall, Severity: refit.SeverityWarn, Warning: true}
		if answer.Muted {
			event.Severity = ""
		}
		d.Events = append(d.Events, event)
	}
	limit := d.Settings.ConfirmDeadline
	switch {
	case limit == nil || d.Now.Before(run.RefusedSince.Add(*limit)):
	case d.Settings.OnUnconfirmed == refit.InconclusiveProceed:
		d.tell(
			refit.SeverityWarn,
			"Unconfirmed",
			fmt.Sprintf("%s Going on after %s, as %s asks.", answer.Refusal, *limit, refit.OnUnconfirmedAnnotation),
		)
		run.RefusedSince = nil
		return true
	case d.Settings.OnUnconfirmed == refit.InconclusiveRollBack:
		d.reject("Unconfirmed", fmt.Sprintf("%s That did not change within %s.", answer.Refusal, *limit))
	}
	return false
}
