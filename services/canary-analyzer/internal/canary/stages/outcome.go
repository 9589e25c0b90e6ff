package stages

import (
	"fmt"
	"slices"

	"refit.dev/services/canary-analyzer/internal/gate"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/steering"
)

// interrupt ends a run for a cause outside its stages: a command, an edit of the target, or its Gate's verdict.
func (d *decider) interrupt() {
	run := d.run
	undecided := run.Outcome == ""
	if run.Attempt == 0 || (!undecided && !d.promoting()) {
		return
	}
	if d.commands.Aborts(run.Name) {
		d.reject(steering.ReasonAborted, steering.MessageAborted)
		return
	}
	if d.commands.Retries(run.Name) {
		d.supersede("Retried", "It is started again, as the annotation "+refit.RetryAnnotation+" asks.")
		return
	}
	// Only a command stops a promotion. A newer revision of the target waits for it to finish.
	if !undecided {
		return
	}
	switch {
	case d.deleted() && d.TargetRevision == run.Revision && !d.mayHandBack():
		d.rejectForDeletion("The Canary was deleted during its run.")
	case d.deleted():
		d.supersede(reasonDeleted, "The Canary is being deleted.")
	case d.TargetRevision == d.status.LastPromotedSpec:
		d.supersede("Reverted", "The target is back at the promoted revision.")
	case d.TargetRevision != run.Revision:
		d.supersede("Superseded", "The target or one of its configs has changed.")
	case d.gated() && d.Gate.State == gate.Failed:
		d.reject(d.Gate.Reason, "Gate "+run.Gate+": "+d.Gate.Message)
	}
}

// promoting reports whether the run's promotion has begun and is not complete. It can be rolled back until the canary's
// pods are gone.
func (d *decider) promoting() bool {
	return d.run.Outcome == flagger.OutcomePromoted && d.status.LastPromotedSpec != d.run.Revision
}

// stillRejected reports whether the target has the revision that the run rejected, and nobody has asked for a retry.
func (d *decider) stillRejected() bool {
	rejected := d.run.Outcome == flagger.OutcomeRejected
	return rejected && d.TargetRevision == d.status.LastAppliedSpec && !d.commands.Retries(d.run.Name)
}

// promotedByHand reports whether the user has promoted the run. An undo wins over that.
func (d *decider) promotedByHand() bool {
	return d.commands.Promotes(d.run.Name) && d.run.Reason != flagger.ReasonUndone
}

func (d *decider) setOutcome(outcome flagger.Outcome, reason, message string) {
	d.run.Outcome = outcome
	d.run.Reason = reason
	d.run.Message = message
	if outcome != flagger.OutcomeSuperseded {
		d.status.RejectedSpecs = rejectedAfter(d.status.RejectedSpecs, d.run)
	}
}

// maxRejectedSpecs bounds status.rejectedSpecs.
const maxRejectedSpecs = 16

// rejectedAfter returns status.rejectedSpecs once a run has promoted or rejected its revision.
func rejectedAfter(before []string, run *flagger.Run) []string {
	rejected := slices.DeleteFunc(slices.Clone(before), func(revision string) bool { return revision == run.Revision })
	if run.Outcome == flagger.OutcomeRejected {
		rejected = append(rejected, run.Revision)
	}
	if len(rejected) == 0 {
		return nil
	}
	return rejected[max(0, len(rejected)-maxRejectedSpecs):]
}

// reject ends the run as a failure, and starts returning the traffic to the primary.
func (d *decider) reject(reason, message string) {
	// Whoever promoted an open run has not agreed to overrule a rejection that came afterwards.
	if d.promotionWait != nil && d.run.Outcome == "" {
		d.run.PromotionCancelled = true
		message += " " + steering.MessagePromotionCancelled
	}
	d.status.Phase = flagger.Failed
	d.setOutcome(flagger.OutcomeRejected, reason, message)
	d.enter(flagger.StageReturning)
	d.alert(refit.SeverityError, reason, fmt.Sprintf("Rolling back %s. %s", d.run.Revision, message))
}

// supersede ends the run with no verdict on its revision, and starts returning the traffic to the primary.
func (d *decider) supersede(reason, message string) {
	d.status.Phase = flagger.Progressing
	d.setOutcome(flagger.OutcomeSuperseded, reason, message)
	d.enter(flagger.StageReturning)
	d.event(reason, fmt.Sprintf("Ending the run of %s. %s", d.run.Revision, message))
}
