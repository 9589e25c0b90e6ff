package rollout

import (
	"context"
	"fmt"

	"go.opentelemetry.io/otel/trace"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/consistency"
	"refit.dev/shared/service"
)

// Driver carries out decisions for one kind of rollout. In each reconcile a controller calls CheckCache, reads the
// rollout and its pods from the cache, gives the pods to Overlay, and calls Run.
type Driver struct {
	// Trim, if set, is what the cache does to a pod before it keeps it.
	Trim func(*corev1.Pod) *corev1.Pod
	// Lookahead is WorkingSet.Lookahead, for a controller that calls Select.
	Lookahead int
	// DaemonSets reads from the API server, unless a controller that caches DaemonSets sets it.
	DaemonSets client.Reader

	kind      string
	namespace string
	client    client.Client
	live      client.Reader
	bus       *bus.Client
	announcer service.Announcer
	tracer    trace.Tracer
	clock     clock.Clock
	metrics   *metrics
	memories  memories
	inRun     workloadsInRun
	// A reconcile waits until the cache shows objectWrites. It does not wait for podWrites: see Overlay.
	objectWrites, podWrites *consistency.Tracker
}

// NewDriver makes the driver for a kind of rollout. Its controller must also watch the pods that the
// rollouts own, which are their preflights.
func NewDriver(ctx context.Context, rt *service.Runtime, kind string) (*Driver, error) {
	if err := rt.Manager.GetFieldIndexer().IndexField(ctx, &corev1.Pod{}, preflightOf, preflightOwner); err != nil {
		return nil, fmt.Errorf("indexing preflight pods: %w", err)
	}
	d := &Driver{
		DaemonSets: rt.Manager.GetAPIReader(),

		kind:      kind,
		namespace: rt.Namespace,
		client:    rt.Manager.GetClient(),
		live:      rt.Manager.GetAPIReader(),
		bus:       rt.Bus,
		announcer: rt.NewAnnouncer(),
		tracer:    rt.Tracer,
		clock:     rt.Clock,
		metrics:   newMetrics(rt.Metrics, kind),
		memories:  memories{byName: map[types.NamespacedName]*memory{}},
	}
	d.objectWrites = &consistency.Tracker{Cache: d.client, Live: d.live, Clock: d.clock}
	d.podWrites = &consistency.Tracker{
		Cache:     d.client,
		Live:      d.live,
		Clock:     d.clock,
		Transform: d.trimPod,
		Cancel:    d.cancelWrite,
	}
	return d, nil
}

// Forget drops what is kept about a rollout that no longer exists.
func (d *Driver) Forget(name types.NamespacedName) {
	d.memories.forget(name)
	d.metrics.forget(name)
	d.objectWrites.Forget(name)
	d.podWrites.Forget(name)
}

// Reference identifies object on the bus and in GateRuns.
func (d *Driver) Reference(object client.Object) refit.RolloutReference {
	return refit.RolloutReference{
		Kind:      d.kind,
		Namespace: object.GetNamespace(),
		Name:      object.GetName(),
		UID:       object.GetUID(),
	}
}
