package stages

import (
	"fmt"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// undo rejects the target's revision, and makes an earlier one the last good one. A rollback already
// gives the primary whatever that is, in the order that loses no request.
func (d *decider) undo() {
	request := *d.Undo
	initializing := d.run.Attempt == 0 && d.run.Stage != flagger.StageEnded
	// A primary that Flagger made does not say what it has, and would be taken to have any revision.
	inherited := d.PrimaryInherited && request.To != d.status.LastPromotedSpec
	if request.Refusal == "" && (initializing || inherited) {
		request.Refusal = "the primary has had no other revision"
	}
	if d.status.Undo = request.Answer(); !request.Accepted() {
		return
	}
	promoting := d.run.Outcome == flagger.OutcomePromoted && d.status.LastPromotedSpec != d.run.Revision
	if before := d.run; (before.Outcome != "" && !promoting) || before.Revision != d.Live {
		d.newRun(before.Attempt+1, flagger.StageReturning)
		d.run.Route, d.run.RoutedAt = before.Route, before.RoutedAt
	}
	if request.To != d.status.LastPromotedSpec {
		d.status.PreviousPromotedSpec = ""
	}
	d.status.LastPromotedSpec, d.status.LastAppliedSpec, d.status.TrackedConfigs = request.To, d.Live, d.Configs
	d.reject(
		flagger.ReasonUndone,
		fmt.Sprintf("It was undone with the annotation %s, and the primary has %s.", refit.UndoAnnotation, request.To),
	)
}
