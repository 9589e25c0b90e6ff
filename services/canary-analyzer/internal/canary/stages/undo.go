package stages

import (
	"fmt"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// undo answers an undo request. It makes the earlier revision the stable one, and rejects the target's. The ordinary
// rollback then gives the primary the stable revision, in the order that loses no request.
func (d *decider) undo() {
	request := *d.Undo
	initializing := d.run.Attempt == 0 && d.run.Stage != flagger.StageEnded
	// A primary that Flagger made is assumed to have the stable revision, whichever that is. It would never be updated.
	inherited := d.PrimaryInherited && request.To != d.status.LastPromotedSpec
	if request.Refusal == "" && (initializing || inherited) {
		request.Refusal = "the primary has had no other revision"
	}
	d.status.Undo = request.Answer()
	if !request.Accepted() {
		return
	}

	// The rollback needs a run of its own, unless one is still under way on the target's revision.
	underWay := d.run.Outcome == "" || d.promoting()
	if !underWay || d.run.Revision != d.TargetRevision {
		d.nextRun(flagger.StageReturning)
	}
	if request.To != d.status.LastPromotedSpec {
		d.status.PreviousPromotedSpec = ""
	}
	d.status.LastPromotedSpec = request.To
	d.recordApplied()
	const format = "It was undone with the annotation %s, and the primary has %s."
	d.reject(flagger.ReasonUndone, fmt.Sprintf(format, refit.UndoAnnotation, request.To))
}
