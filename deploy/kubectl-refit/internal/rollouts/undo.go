package rollouts

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"refit.dev/shared/steering"
)

// Undo works out the request that returns a rollout to an earlier revision. wanted is that revision's name or number in
// the history. If it is empty, the request is for the last revision that was good.
func Undo(r Rollout, history []Revision, wanted string) (steering.UndoRequest, error) {
	from, to := cmp.Or(r.Undone, r.Candidate, r.Stable), r.Previous
	switch {
	case r.Phase == pendingPhase || from == "":
		return steering.UndoRequest{}, fmt.Errorf("%s has a change that Refit has not seen yet: try again in a moment", r)
	case wanted != "":
		i := slices.IndexFunc(history, func(kept Revision) bool {
			return kept.Name == wanted || fmt.Sprint(kept.Number) == wanted
		})
		if i < 0 {
			return steering.UndoRequest{}, fmt.Errorf("%s keeps no revision %s: see kubectl refit history", r, wanted)
		}
		to = history[i].Name
	case r.Undone != "" || (r.Run != nil && r.Run.Rejected):
		// Someone who sees a failed release and runs undo does not mean to lose the stable revision too.
		return steering.UndoRequest{}, fmt.Errorf(
			"%s has gone back to %s already: to go further, pass --to-revision",
			r,
			r.Stable,
		)
	case r.Candidate != "":
		to = r.Stable
	case to == "":
		return steering.UndoRequest{}, fmt.Errorf("%s knows of no good revision before %s: pass --to-revision", r, r.Stable)
	}
	return steering.NewUndo(from, to, r.Object.GetResourceVersion()), nil
}

// ErrUnanswered is returned for a request that the rollout's service has not seen.
var ErrUnanswered = errors.New("the request has no answer yet")

// Answered returns nil once the request has been carried out.
func (r Rollout) Answered(request steering.UndoRequest) error {
	if r.lastUndo.Request != request.Text {
		return ErrUnanswered
	}
	if r.lastUndo.Refusal != "" {
		return fmt.Errorf("%s cannot be undone: %s", r, r.lastUndo.Refusal)
	}
	return nil
}
