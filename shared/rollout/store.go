package rollout

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/patches"
)

var errNotObject = errors.New("a copy of the rollout is not a Kubernetes object")

// Report stores a summary for a rollout that cannot be driven now. record copies the new status into object.
func (d *Driver) Report(
	ctx context.Context,
	object client.Object,
	before refit.RolloutStatus,
	summary Summary,
	record func(refit.RolloutStatus),
) error {
	after := *before.DeepCopy()
	after.BlockedPods = nil
	summary.Write(&after, object.GetGeneration(), d.clock.Now())
	return d.storeStatus(ctx, object, before, after, func() { record(after) })
}

// storeStatus patches object's status if record changes it, and announces the milestones between before and after.
func (d *Driver) storeStatus(
	ctx context.Context, object client.Object, before, after refit.RolloutStatus, record func(),
) error {
	original, ok := object.DeepCopyObject().(client.Object)
	if !ok {
		return errNotObject
	}
	record()
	if !equality.Semantic.DeepEqual(original, object) {
		// A failure is not recorded. If the write was stored after all, the next one conflicts with it.
		if err := d.client.Status().Patch(ctx, object, lockedPatch(original)); err != nil {
			return fmt.Errorf("writing status: %w", err)
		}
		d.Writes(object).RecordUpdate(original, object, nil)
	}
	d.metrics.phases.Set(client.ObjectKeyFromObject(object), after.Phase)
	for _, event := range milestones(before, after) {
		event.Rollout = d.Reference(object)
		d.announcer.Announce(ctx, object, event)
	}
	return nil
}

// SetFinalizer adds or removes the finalizer that keeps a rollout until its pods are in order.
func (d *Driver) SetFinalizer(ctx context.Context, object client.Object, wanted bool) error {
	if controllerutil.ContainsFinalizer(object, refit.ReleaseFinalizer) == wanted {
		return nil
	}
	original, ok := object.DeepCopyObject().(client.Object)
	if !ok {
		return errNotObject
	}
	if wanted {
		controllerutil.AddFinalizer(object, refit.ReleaseFinalizer)
	} else {
		controllerutil.RemoveFinalizer(object, refit.ReleaseFinalizer)
	}
	if err := d.client.Patch(ctx, object, lockedPatch(original)); err != nil {
		return fmt.Errorf("changing the finalizer: %w", err)
	}
	d.Writes(object).RecordUpdate(original, object, nil)
	return nil
}

// lockedPatch is a merge patch that fails with a conflict if the object has changed since original.
func lockedPatch(original client.Object) client.Patch {
	return patches.IfUnchanged(original)
}
