package update

import (
	"fmt"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/steering"
)

// pendingUndo returns the request to undo that has no answer in the status yet, or nil.
func (s snapshot) pendingUndo() *steering.UndoRequest {
	if s.deleting() {
		return nil
	}
	kept := func(revision string) bool { return s.template(revision) != nil }
	request := steering.PendingUndo(s.rollout.Annotations, s.rollout.Status.Undo, s.desired, kept)
	if request.Accepted() && s.rollout.Spec.Policy == refit.InPlaceOnly && request.To != s.stable() {
		diff, _ := s.diff(transition{s.desired, request.To})
		if obstacle := s.workload.Obstacle(diff, s.rollout); obstacle != "" {
			request.Refusal = fmt.Sprintf(
				"the policy is InPlaceOnly, and the pods of %s cannot go back in place, since %s",
				s.workload,
				obstacle,
			)
		}
	}
	return request
}
