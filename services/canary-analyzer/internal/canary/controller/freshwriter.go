package controller

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// freshWriter writes only if the Canary is still as this reconcile read it.
//
// A reconcile that works from an old status, because its cache is stale or it has lost its lease, could otherwise put
// back a weight that a rollback has taken away. Package consistency cannot prevent that, because the newer status may
// be another replica's.
type freshWriter struct {
	client.Client
	live   client.Reader
	canary *flagger.Canary
	// knownFresh saves the check after the first write of a reconcile.
	knownFresh bool
}

func (w *freshWriter) checkFresh(ctx context.Context) error {
	if w.knownFresh {
		return nil
	}
	var stored flagger.Canary
	if err := w.live.Get(ctx, client.ObjectKeyFromObject(w.canary), &stored); err != nil {
		return err
	}
	if stored.ResourceVersion != w.canary.ResourceVersion {
		canaries := flagger.GroupVersion().WithResource("canaries").GroupResource()
		return apierrors.NewConflict(canaries, w.canary.Name, errors.New("it has changed since it was read"))
	}
	w.knownFresh = true
	return nil
}

func (w *freshWriter) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	if err := w.checkFresh(ctx); err != nil {
		return err
	}
	return w.Client.Create(ctx, object, options...)
}

func (w *freshWriter) Update(ctx context.Context, object client.Object, options ...client.UpdateOption) error {
	if err := w.checkFresh(ctx); err != nil {
		return err
	}
	return w.Client.Update(ctx, object, options...)
}

func (w *freshWriter) Patch(
	ctx context.Context,
	object client.Object,
	patch client.Patch,
	options ...client.PatchOption,
) error {
	if err := w.checkFresh(ctx); err != nil {
		return err
	}
	return w.Client.Patch(ctx, object, patch, options...)
}

func (w *freshWriter) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	if err := w.checkFresh(ctx); err != nil {
		return err
	}
	return w.Client.Delete(ctx, object, options...)
}
