package rollout

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/schedule"
)

// readGateWaits returns Cluster.GateWaits. It asks the API server, since the question is rare and a stale answer would
// let a change past its approvers.
func (r *reconciliation) readGateWaits(ctx context.Context) (bool, error) {
	input, status := &r.input, &r.input.Status
	isChange := status.StableRevision != "" &&
		!slices.Contains([]string{status.StableRevision, status.CandidateRevision, status.UndoneRevision}, input.Desired)
	if input.Gate == nil || !isChange || input.WantsPods() {
		return false, nil
	}
	var gate refit.Gate
	switch err := r.live.Get(ctx, client.ObjectKey{Namespace: input.Gate.Namespace, Name: input.Gate.Name}, &gate); {
	// A missing Gate has no approvers. Helm creates a release's new Gate only after it has changed the workloads.
	case apierrors.IsNotFound(err):
		return false, nil
	// The run then reports the cause, as it does for a rollout with pods.
	case apierrors.IsForbidden(err):
		return true, nil
	case err != nil:
		return false, fmt.Errorf("reading Gate %s/%s: %w", input.Gate.Namespace, input.Gate.Name, err)
	}
	closed, _ := schedule.Closed(gate.Spec.Windows, r.cluster.Now)
	return closed || slices.ContainsFunc(gate.Spec.Steps, func(step refit.GateStep) bool { return step.Approval }), nil
}
