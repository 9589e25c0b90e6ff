package rollout

import (
	"fmt"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/rollout/revisions"
)

// milestones lists what a change of status has to tell people.
func milestones(before, after refit.RolloutStatus) []bus.Event {
	var events []bus.Event
	add := func(warning bool, reason, message string) {
		events = append(events, bus.Event{Run: runOf(after), Reason: reason, Message: message, Warning: warning})
	}
	if revisions.StartsRollout(before, after) {
		add(false, "RolloutStarted", fmt.Sprintf("Rolling out %s in place of %s.", after.CandidateRevision, after.StableRevision))
	}
	if revisions.StartsUndo(before, after) {
		add(true, "Undone", fmt.Sprintf("Going back to %s from %s, as the annotation %s asks.", after.StableRevision, after.UndoneRevision, refit.UndoAnnotation))
	}
	if run := after.Run; Unproven(before) && run.Ended() && !run.Withdrawn && (!Rejected(before) || !Rejected(after)) {
		if Rejected(after) {
			add(true, "Rejected", run.Verdict.Message)
		} else {
			add(false, "Promoted", run.Revision+" is now the stable revision.")
		}
	}
	was, is := SummaryOf(before), SummaryOf(after)
	if !is.Active() && (is.Phase != was.Phase || is.Reason != was.Reason) {
		add(is.Phase != refit.PhaseComplete, string(is.Phase), is.Message)
	}
	return events
}

func runOf(status refit.RolloutStatus) string {
	if status.Run == nil || status.Run.Withdrawn {
		return ""
	}
	return status.Run.Name
}
