// Package defaultgate keeps the Gate "default" in Refit's namespace.
//
// The chart cannot hold that Gate as a manifest. Its CRD is in the same release, and Helm refuses
// to install an object whose kind the cluster does not know yet.
package defaultgate

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/gatelabel"
	"refit.dev/shared/patches"
	"refit.dev/shared/service"
	"refit.dev/shared/telemetry"
)

// +kubebuilder:rbac:groups=refit.dev,resources=gates,verbs=list;watch
// +kubebuilder:rbac:groups=refit.dev,namespace=refit-system,resources=gates,verbs=create
// +kubebuilder:rbac:groups=refit.dev,namespace=refit-system,resources=gates,resourceNames=default,verbs=patch;delete

const name = "default"

type controller struct {
	client client.Client
	// spec is nil if the operator has turned the Gate off.
	spec        *refit.GateSpec
	apiServices client.Reader
}

// Setup adds the controller to the service.
func Setup(rt *service.Runtime, options Options) error {
	spec, err := options.spec()
	if err != nil {
		return err
	}
	apiServices, err := cacheUsageAPI(rt.Manager)
	if err != nil {
		return err
	}
	key := client.ObjectKey{Namespace: rt.Namespace, Name: name}
	isDefault := predicate.NewPredicateFuncs(
		func(gate client.Object) bool { return client.ObjectKeyFromObject(gate) == key },
	)
	// A Gate that does not exist yet causes no event.
	atStart := source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		queue.Add(reconcile.Request{NamespacedName: key})
		return nil
	})
	toGate := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: key}}
	})
	return builder.ControllerManagedBy(rt.Manager).
		Named("defaultgate").
		For(&refit.Gate{}, builder.WithPredicates(isDefault)).
		WatchesRawSource(atStart).
		WatchesRawSource(source.Kind[client.Object](apiServices, usageAPI(), toGate)).
		WithOptions(service.ControllerOptions(1)).
		Complete(service.Routine(&controller{client: rt.Manager.GetClient(), spec: spec, apiServices: apiServices}))
}

func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if err := c.sync(ctx, request.NamespacedName); err != nil {
		return reconcile.Result{}, fmt.Errorf("keeping Gate %s: %w", request.NamespacedName, err)
	}
	return reconcile.Result{}, nil
}

func (c *controller) sync(ctx context.Context, key client.ObjectKey) error {
	spec, err := c.desiredSpec(ctx)
	if err != nil {
		return err
	}
	var stored refit.Gate
	err = c.client.Get(ctx, key, &stored)
	switch {
	case apierrors.IsNotFound(err):
		return c.create(ctx, key, spec)
	case err != nil:
		return err
	case !gatelabel.Generated(&stored):
		// It may be stricter than ours, and rollouts may already rely on it.
		telemetry.Log(ctx).Info("Leaving the Gate alone, since Refit did not create it")
		return nil
	case spec == nil:
		return c.client.Delete(ctx, &stored, client.Preconditions{UID: &stored.UID, ResourceVersion: &stored.ResourceVersion})
	case equality.Semantic.DeepEqual(stored.Spec, *spec):
		return nil
	}
	desired := stored.DeepCopy()
	desired.Spec = *spec.DeepCopy()
	return c.client.Patch(ctx, desired, patches.IfUnchanged(&stored))
}

// desiredSpec adds the checks of CPU and memory while the cluster has metrics.k8s.io, unless the operator has given a
// list of checks, even an empty one.
func (c *controller) desiredSpec(ctx context.Context) (*refit.GateSpec, error) {
	if c.spec == nil || c.spec.Checks != nil {
		return c.spec, nil
	}
	api := usageAPI()
	if err := c.apiServices.Get(ctx, client.ObjectKeyFromObject(api), api); err != nil {
		return c.spec, client.IgnoreNotFound(err)
	}
	return new(withUsageChecks(c.spec)), nil
}

func (c *controller) create(ctx context.Context, key client.ObjectKey, spec *refit.GateSpec) error {
	if spec == nil {
		return nil
	}
	return c.client.Create(ctx, &refit.Gate{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: key.Namespace,
			Name:      key.Name,
			Labels:    map[string]string{gatelabel.GeneratedLabel: key.Name},
		},
		Spec: *spec.DeepCopy(),
	})
}
