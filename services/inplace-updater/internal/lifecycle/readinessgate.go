// Package readinessgate opens and closes the conditions that take a pod out of its Services.
//
// It looks at nothing but the pod, so a gate opens whatever has become of the rollout that closed it.
package lifecycle

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/service"
)

// +kubebuilder:rbac:groups="",resources=pods/status,verbs=patch

// A new pod is not ready until its gate is opened, so a scale-up must not queue here.
const readinessGateWorkers = 16

type readinessGateController struct {
	client client.Client
	clock  clock.Clock
}

// SetupReadinessGates adds the controller to the service.
func SetupReadinessGates(rt *service.Runtime) error {
	gated := predicate.NewPredicateFuncs(func(object client.Object) bool {
		pod, ok := object.(*corev1.Pod)
		return ok && podupdate.KeepsGates(pod)
	})
	return builder.ControllerManagedBy(rt.Manager).
		Named("readinessgate").
		For(&corev1.Pod{}, builder.WithPredicates(gated)).
		WithOptions(service.ControllerOptions(readinessGateWorkers)).
		Complete(service.Routine(&readinessGateController{client: rt.Manager.GetClient(), clock: rt.Clock}))
}

func (c *readinessGateController) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var pod corev1.Pod
	err := c.client.Get(ctx, request.NamespacedName, &pod)
	if err != nil || !podupdate.KeepsGates(&pod) || !podhealth.Active(&pod) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	// No rollout touches a pod whose records it cannot read, so such a pod belongs in service.
	records, _ := podupdate.Read(&pod)
	due := podupdate.GateChanges(&pod, records, metav1.NewTime(c.clock.Now()))
	if len(due) == 0 {
		return reconcile.Result{}, nil
	}
	// Ready is the kubelet's to write. The precondition keeps a stale pass from opening a gate that a
	// newer update relies on, and from dropping an entry that another writer has just added.
	if err := podupdate.SetCondition(ctx, c.client, &pod, due...); err != nil {
		return reconcile.Result{}, fmt.Errorf("setting the readiness gates: %w", err)
	}
	return reconcile.Result{}, nil
}
