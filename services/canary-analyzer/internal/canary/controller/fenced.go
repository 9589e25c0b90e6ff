package controller

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// fenced writes only if the Canary is still as this pass read it. A pass that works from an old status, in a
// lagging cache or a deposed leader, could otherwise put back a weight that has been taken away. The newer status may
// be another replica's, so no record of this process's own writes could tell.
type fenced struct {
	client.Client
	live      client.Reader
	canary    *flagger.Canary
	confirmed bool
}

func (f *fenced) confirm(ctx context.Context) error {
	if f.confirmed {
		return nil
	}
	var stored flagger.Canary
	if err := f.live.Get(ctx, client.ObjectKeyFromObject(f.canary), &stored); err != nil {
		return err
	}
	if f.confirmed = stored.ResourceVersion == f.canary.ResourceVersion; !f.confirmed {
		return apierrors.NewConflict(
			flagger.GroupVersion().WithResource("canaries").GroupResource(),
			f.canary.Name,
			errors.New("it has changed since it was read"),
		)
	}
	return nil
}

func (f *fenced) then(ctx context.Context, write func() error) error {
	if err := f.confirm(ctx); err != nil {
		return err
	}
	return write()
}

func (f *fenced) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	return f.then(ctx, func() error { return f.Client.Create(ctx, object, options...) })
}

func (f *fenced) Update(ctx context.Context, object client.Object, options ...client.UpdateOption) error {
	return f.then(ctx, func() error { return f.Client.Update(ctx, object, options...) })
}

func (f *fenced) Patch(
	ctx context.Context,
	object client.Object,
	patch client.Patch,
	options ...client.PatchOption,
) error {
	return f.then(ctx, func() error { return f.Client.Patch(ctx, object, patch, options...) })
}

func (f *fenced) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	return f.then(ctx, func() error { return f.Client.Delete(ctx, object, options...) })
}
