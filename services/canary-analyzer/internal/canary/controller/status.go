package controller

import (
	"context"
	"encoding/json"
	"fmt"

	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
)

// saveStatus stores the decision's status with its conditions, unless that is what the Canary has.
func (r *reconciliation) saveStatus(ctx context.Context) error {
	status := r.decision.StatusWithConditions(r.snapshot)
	r.metrics.setStatus(r.key, r.canary.Spec.TargetRef.Name, status)
	if equality.Semantic.DeepEqual(status, r.canary.Status) {
		return nil
	}
	status.LastTransitionTime = new(metav1.NewTime(r.snapshot.Now))
	if r.canary.Status.Run == nil && status.Run != nil {
		if err := r.checkRunCanBeStored(ctx, status); err != nil {
			return err
		}
	}
	stored, err := r.patchStatus(ctx, status)
	if err != nil {
		return err
	}
	r.metrics.countOutcome(r.canary, stored, r.snapshot.Settings.Strategy)
	*r.canary = *stored
	r.decision.Status = *stored.Status.DeepCopy()
	// The patch had the resource version as a precondition, so the Canary was up to date.
	r.writer.knownFresh = true
	return nil
}

// checkRunCanBeStored tries a Canary's first run as a dry run. If the cluster still has Flagger's CRD, the API server
// drops status.run, and every reconcile would start the run again.
func (r *reconciliation) checkRunCanBeStored(ctx context.Context, status flagger.CanaryStatus) error {
	tried, err := r.patchStatus(ctx, status, client.DryRunAll)
	if err != nil || tried.Status.Run != nil {
		return err
	}
	r.discardDecision()
	return conditions.StalledError{
		Reason:  reasonForeignDefinition,
		Message: "The cluster's Canary CRD has no status.run. Replace it with Refit's, which keeps the Canaries.",
	}
}

// patchStatus sends the whole status. A merge patch would leave out the counters that start at zero, and kubectl would
// show their columns empty.
func (r *reconciliation) patchStatus(
	ctx context.Context,
	status flagger.CanaryStatus,
	options ...client.SubResourcePatchOption,
) (*flagger.Canary, error) {
	patch, err := json.Marshal([]jsonpatch.Operation{
		{Operation: "replace", Path: "/metadata/resourceVersion", Value: r.canary.ResourceVersion},
		{Operation: "add", Path: "/status", Value: status},
	})
	if err != nil {
		return nil, fmt.Errorf("encoding status: %w", err)
	}
	stored := &flagger.Canary{ObjectMeta: metav1.ObjectMeta{Namespace: r.key.Namespace, Name: r.key.Name}}
	if err := r.client.Status().Patch(ctx, stored, client.RawPatch(types.JSONPatchType, patch), options...); err != nil {
		return nil, fmt.Errorf("writing status: %w", err)
	}
	return stored, nil
}
