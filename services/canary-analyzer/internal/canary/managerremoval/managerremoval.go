// Package managerremoval removes Refit from the field managers of the user's objects. Package fieldmanagers says why.
//
// Admission normally does that within each of canary-analyzer's writes. It cannot while the injector is down, or if
// none is installed. This controller then takes a second write. It acts on what is stored, so a new leader also finds
// what a leader that died between the two writes has left.
package managerremoval

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/fieldmanagers"
	"refit.dev/shared/patches"
	"refit.dev/shared/service"
)

// workers is more than one, since each write waits for the webhook's timeout while the injector hangs.
const workers = 4

// Controller removes the field manager from objects of the kinds that it has been told to watch.
type Controller struct {
	client  client.Client
	cache   cache.Cache
	running controller.TypedController[request]
}

type request struct {
	Kind schema.GroupVersionKind
	types.NamespacedName
}

// Setup adds the controller to a manager whose cache has the transform Strip.
func Setup(mgr manager.Manager) (*Controller, error) {
	c := &Controller{client: client.WithFieldOwner(mgr.GetClient(), fieldmanagers.Analyzer), cache: mgr.GetCache()}
	var err error
	c.running, err = controller.NewTyped("fieldmanagers", mgr, controller.TypedOptions[request]{
		Reconciler:              reconcile.TypedFunc[request](c.reconcile),
		MaxConcurrentReconciles: workers,
		RateLimiter:             service.Backoff[request](),
	})
	return c, err
}

// Strip is a cache transform that drops managedFields, which are large. If Refit has to be removed from them, it leaves
// one entry with Refit's name.
func Strip(in any) (any, error) {
	object, ok := in.(metav1.Object)
	if !ok || object.GetManagedFields() == nil {
		return in, nil
	}
	// The user applies no object that has a controller, and Refit changes no Canary's spec.
	_, isCanary := object.(*flagger.Canary)
	if isCanary || metav1.GetControllerOfNoCopy(object) != nil || !namesRefit(object) {
		object.SetManagedFields(nil)
	} else {
		object.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: fieldmanagers.Analyzer}})
	}
	return in, nil
}

func namesRefit(object metav1.Object) bool {
	return slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == fieldmanagers.Analyzer
	})
}

// Watch starts on one more kind. empty is an object of that kind, in the form in which it is cached.
func (c *Controller) Watch(kind schema.GroupVersionKind, empty client.Object) error {
	ifNamesRefit := func(_ context.Context, object client.Object) []request {
		if !namesRefit(object) {
			return nil
		}
		return []request{{Kind: kind, NamespacedName: client.ObjectKeyFromObject(object)}}
	}
	return c.running.Watch(source.TypedKind(c.cache, empty, handler.TypedEnqueueRequestsFromMapFunc(ifNamesRefit)))
}

func (c *Controller) reconcile(ctx context.Context, named request) (reconcile.Result, error) {
	err := c.removeManager(ctx, named)
	// After a conflict, the watch reports the newer version of the object.
	if err == nil || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, fmt.Errorf("removing Refit from the field managers of %s %s: %w",
		named.Kind.Kind, named.NamespacedName, err)
}

func (c *Controller) removeManager(ctx context.Context, named request) error {
	stored := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: named.Namespace, Name: named.Name}}
	stored.SetGroupVersionKind(named.Kind)
	// This changes nothing, and returns the managedFields. Refit may not get every kind that it may patch.
	if err := c.client.Patch(ctx, stored, client.RawPatch(types.MergePatchType, []byte("{}"))); err != nil {
		return err
	}
	next := stored.DeepCopy()
	next.ManagedFields = slices.DeleteFunc(next.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return fieldmanagers.IsCanary(stored, entry)
	})
	// The API server ignores an empty list.
	if len(next.ManagedFields) == len(stored.ManagedFields) || len(next.ManagedFields) == 0 {
		return nil
	}
	return c.client.Patch(ctx, next, patches.IfUnchanged(stored))
}
