package controller

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/services/canary-analyzer/internal/canary/stages"
	"refit.dev/services/canary-analyzer/internal/canary/target"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
	"refit.dev/shared/patches"
)

// finalize lets a deleted Canary go. It leaves nothing for admission to enforce, and no route of the user's that leads
// to Services which are about to be deleted.
func (r *reconciliation) finalize(ctx context.Context, action stages.Action) error {
	if !controllerutil.ContainsFinalizer(r.canary, flagger.Finalizer) {
		return nil
	}
	if err := r.readServices(ctx); err != nil {
		return err
	}
	if err := errors.Join(target.Unmark(ctx, r.access()), r.services.Unmark(ctx)); err != nil {
		return err
	}
	finish := r.restoreRoute
	if action == stages.FinalizeAndOrphan {
		finish = r.orphanObjects
	}
	if err := finish(ctx); err != nil {
		return err
	}
	return r.setFinalizer(ctx, false)
}

// deleteUnrunnable handles a deleted Canary that cannot be run, and so cannot hand the traffic back.
func (r *reconciliation) deleteUnrunnable(
	ctx context.Context,
	cause conditions.StalledError,
) (reconcile.Result, error) {
	if err := target.DescribeExistence(ctx, r.access(), &r.snapshot); err != nil {
		return reconcile.Result{}, err
	}
	if action := stages.ActionIfUnrunnable(r.snapshot); action.Finalizes() {
		return reconcile.Result{}, r.finalize(ctx, action)
	}
	cause.Message += " The deletion waits until that is corrected, so that the target can get the traffic back."
	r.decision.Status.Phase = flagger.Terminating
	r.stall(cause)
	// Such a Canary may have started no watch that would report its target's deletion.
	return reconcile.Result{RequeueAfter: recheckEvery}, r.saveStatus(ctx)
}

// orphanObjects deletes the Canary a second time, in the way that makes the garbage collector keep what it owns.
// https://kubernetes.io/docs/tasks/administer-cluster/use-cascading-deletion/#set-orphan-deletion-policy
func (r *reconciliation) orphanObjects(ctx context.Context) error {
	if err := r.writer.Delete(ctx, r.canary, client.PropagationPolicy(metav1.DeletePropagationOrphan)); err != nil {
		return fmt.Errorf("keeping the Canary's objects: %w", err)
	}
	// That has added a finalizer, so removing Refit's needs the new resource version.
	return r.live.Get(ctx, r.key, r.canary)
}

func (r *reconciliation) restoreRoute(ctx context.Context) error {
	// A Canary that was never run may have lost to another for this route, and must not touch it.
	neverRun := r.workloads == nil && r.canary.Status.Run == nil
	if r.liveRouter == nil || neverRun {
		return nil
	}
	err := r.liveRouter.Restore(ctx, r.canary)
	// A route that is someone else's, or whose CRD is gone, has nothing to restore and must not block the deletion.
	if err == nil || conditions.IsStalled(err) || meta.IsNoMatchError(err) {
		return nil
	}
	return fmt.Errorf("restoring the route: %w", err)
}

func (r *reconciliation) setFinalizer(ctx context.Context, wanted bool) error {
	stored, _, err := patches.SetFinalizer(ctx, r.client, r.canary, flagger.Finalizer, wanted)
	// Other fields of the reconciliation point to this Canary, so it is updated and not replaced.
	*r.canary = *stored
	return err
}
