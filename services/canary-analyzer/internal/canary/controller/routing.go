package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/canary-analyzer/internal/canary/stages"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/router/providers"
)

// routing returns the fields that name the Canary's route now.
func (r *reconciliation) routing() flagger.Routing {
	routing := r.router.Routing(r.canary)
	routing.Provider = cmp.Or(r.canary.Spec.Provider, r.options.provider)
	return routing
}

// readRouteOwnership finds out whose the route is. A route that is a copy is never the user's.
func (r *reconciliation) readRouteOwnership(ctx context.Context) error {
	kinds, routing := r.router.Kinds(), r.routing()
	if len(kinds) == 0 || routing.Original() != "" {
		return nil
	}
	route := kinds[0]
	err := r.cache.Get(ctx, client.ObjectKey{Namespace: r.key.Namespace, Name: routing.Service}, route)
	switch {
	case client.IgnoreNotFound(err) != nil:
		return fmt.Errorf("reading the route: %w", err)
	case err == nil && !metav1.IsControlledBy(route, r.canary):
		r.snapshot.RouteOwnership = stages.Users
	case err != nil && ptr.Deref(r.canary.Status.Routing, flagger.Routing{}) == routing:
		r.snapshot.RouteOwnership = stages.Missing
	}
	return nil
}

// routeWriter creates no route in a reconcile that began with the user's own. The router reads the route again, and the
// user may have deleted it in between. The next reconcile then waits for it to come back.
type routeWriter struct {
	client.Writer
	snapshot *stages.Snapshot
}

func (w routeWriter) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	if w.snapshot.RouteOwnership == stages.Users && object.GetName() == w.snapshot.Canary.ServiceName() {
		return apierrors.NewConflict(schema.GroupResource{}, object.GetName(), errors.New("it has just been deleted"))
	}
	return w.Writer.Create(ctx, object, options...)
}

// recordRouting removes the route and the Services that the Canary has left, and then records those that it has now.
// It is called once the new route is in force.
func (r *reconciliation) recordRouting(ctx context.Context) error {
	former, present := r.decision.Status.Routing, r.routing()
	var err error
	if former != nil && *former != present {
		err = r.removeFormerRoute(ctx, *former, present)
	}
	if err == nil {
		err = r.services.RemoveFormer(ctx)
	}
	if err == nil {
		r.decision.Status.Routing = &present
	}
	return err
}

func (r *reconciliation) removeFormerRoute(ctx context.Context, former, present flagger.Routing) error {
	formerRouter, err := providers.Find(former.Provider, r.routerAccess(r.live))
	if err != nil {
		return err
	}
	sameKind := func(a, b client.Object) bool {
		return a.GetObjectKind().GroupVersionKind().GroupKind() == b.GetObjectKind().GroupVersionKind().GroupKind()
	}
	// Only the copy of an Ingress is named without the Service.
	sameName := former.Original() == present.Original() && (present.Ingress != "" || former.Service == present.Service)
	if sameName && slices.EqualFunc(formerRouter.Kinds(), r.router.Kinds(), sameKind) {
		return nil
	}

	before := r.canary.DeepCopy()
	before.Spec.Provider = former.Provider
	before.Spec.Service.Name = former.Service
	before.Spec.IngressRef = &flagger.ObjectReference{Name: former.Ingress}
	before.Spec.RouteRef = &flagger.ObjectReference{Name: former.Route}
	if err := formerRouter.Remove(ctx, before); err != nil {
		return fmt.Errorf("removing the former route: %w", err)
	}
	return nil
}
