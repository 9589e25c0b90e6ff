package gaterun

import (
	"cmp"
	"context"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/services/canary-analyzer/internal/metrics/measure"
	"refit.dev/services/canary-analyzer/internal/notify"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/service"
	"refit.dev/shared/telemetry"
)

// +kubebuilder:rbac:groups=refit.dev,resources=gates,verbs=list;watch
// +kubebuilder:rbac:groups=refit.dev,resources=gateruns,verbs=list;watch;create;delete
// +kubebuilder:rbac:groups=refit.dev,resources=gateruns/status,verbs=patch

const workers = 4

// Setup adds the controller to the service. It keeps so many of each rollout's ended runs. Canaries report
// through local, so that they need no NATS.
func Setup(
	rt *service.Runtime,
	measurer measure.Measurer,
	sender notify.Sender,
	keep int,
	local <-chan bus.Progress,
) error {
	c := &controller{
		client: rt.Manager.GetClient(), bus: rt.Bus, announcer: rt.NewAnnouncer(), tracer: rt.Tracer, clock: rt.Clock,
		namespace: rt.Namespace, keep: keep, local: local, measurer: measurer, outbox: notify.Outbox{Sender: sender},
		inbox: inbox{reports: map[types.NamespacedName]report{}},
		ended: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "refit_gate_runs_total", Help: "GateRuns that have ended, by the kind of rollout and the outcome.",
		}, []string{"kind", "phase"}),
	}
	rt.Metrics.MustRegister(c.ended)
	// Prometheus sees no increase in a series that first appears at 1.
	for _, kind := range []string{bus.KindSidecarSet, bus.KindInPlaceRollout, bus.KindCanary} {
		for _, phase := range []refit.RunPhase{refit.RunPromoted, refit.RunRejected, refit.RunSuperseded} {
			c.ended.WithLabelValues(kind, string(phase))
		}
	}
	return builder.ControllerManagedBy(rt.Manager).
		For(&refit.GateRun{}).
		Watches(&refit.GateRun{}, handler.EnqueueRequestsFromMapFunc(c.openSiblings), builder.WithPredicates(predicate.GenerationChangedPredicate{})).

		// A waiting run finds a new Gate with its next heartbeat. This only fills the cache beforehand.
		Watches(&refit.Gate{}, handler.Funcs{}).
		WatchesRawSource(source.Func(c.listen)).
		WatchesRawSource(&c.vetting).
		WatchesRawSource(&c.measuring).
		WatchesRawSource(&c.outbox).
		WithOptions(service.ControllerOptions(workers)).
		Complete(service.Routine(c))
}

// listen starts with the controller, so only the leader hears progress.
func (c *controller) listen(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	hear := func(ctx context.Context, progress bus.Progress) {
		run := types.NamespacedName{Namespace: cmp.Or(progress.Rollout.Namespace, c.namespace), Name: progress.Run.Name}
		now := c.clock.Now()
		if age := now.Sub(progress.SentAt); age > staleAfter {
			telemetry.Log(ctx).
				Info("Ignoring stale progress; if this goes on, check the nodes' clocks", "run", run.String(), "age", age)
			return
		}
		// A workload's checks must never be run on another namespace's pods.
		foreign := func(pod bus.PodSample) bool {
			return progress.Rollout.Namespace != "" && pod.Namespace != progress.Rollout.Namespace
		}
		progress.Candidates, progress.Stable = slices.DeleteFunc(
			progress.Candidates,
			foreign,
		), slices.DeleteFunc(
			progress.Stable,
			foreign,
		)
		if c.inbox.put(run, report{progress: progress, traceParent: telemetry.TraceParent(ctx), heardAt: now}) {
			queue.Add(reconcile.Request{NamespacedName: run})
		}
	}
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case progress := <-c.local:
				hear(telemetry.Resume(ctx, progress.TraceParent), progress)
			}
		}
	}()
	return c.bus.OnProgress(ctx, hear)
}

func (c *controller) openSiblings(ctx context.Context, run client.Object) []reconcile.Request {
	siblings, err := c.siblings(ctx, run)
	if err != nil {
		telemetry.Log(ctx).Error(err, "Cannot list GateRuns")
	}
	var requests []reconcile.Request
	for i := range siblings {
		if !siblings[i].Status.Phase.Ended() {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&siblings[i])})
		}
	}
	return requests
}
