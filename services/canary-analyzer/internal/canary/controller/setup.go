package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/services/canary-analyzer/internal/canary/configs"
	"refit.dev/services/canary-analyzer/internal/canary/limits"
	"refit.dev/services/canary-analyzer/internal/canary/podwatch"
	"refit.dev/services/canary-analyzer/internal/canary/webhooks"
	"refit.dev/services/canary-analyzer/internal/metrics/measure"
	"refit.dev/services/canary-analyzer/internal/notify"
	"refit.dev/services/canary-analyzer/internal/reference"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/consistency"
	"refit.dev/shared/revision"
	"refit.dev/shared/service"
	"refit.dev/shared/steering"
	"refit.dev/shared/telemetry"
)

// +kubebuilder:rbac:groups=flagger.app,resources=canaries,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups=flagger.app,resources=canaries/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch
// +kubebuilder:rbac:groups=apps,resources=controllerrevisions,verbs=get;list;watch;create;patch;delete

const workers = 8

// Cache confines the cache to Refit's own revisions, and keeps the content of configs out of it.
func Cache(service.Options) cache.Options {
	options := cache.Options{
		ByObject: map[client.Object]cache.ByObject{&appsv1.ControllerRevision{}: {Label: revision.Selector()}},
	}
	configs.Confine(options.ByObject)
	return options
}

// Setup adds the controller to the service. It reports the runs that have a Gate on gates.
func Setup(
	rt *service.Runtime,
	options *Options,
	measurer measure.Measurer,
	sender notify.Sender,
	gates chan<- bus.Progress,
) error {
	api, err := kubernetes.NewForConfigAndClient(rt.Manager.GetConfig(), rt.Manager.GetHTTPClient())
	if err != nil {
		return fmt.Errorf("setting up a client for pods: %w", err)
	}
	sender.Own = options.notifier()
	c := &controller{
		Options:   options,
		namespace: rt.Namespace,
		client:    rt.Manager.GetClient(),
		cache:     rt.Manager.GetCache(),
		live:      rt.Manager.GetAPIReader(),
		clock:     rt.Clock,
		tracer:    rt.Tracer,
		bus:       rt.Bus,
		announcer: rt.NewAnnouncer(),
		gates:     gates,
		metrics:   newMetrics(rt.Metrics, rt.Version, options.provider),
		tracker: &configs.Tracker{
			Cache: rt.Manager.GetCache(),
			Live:  rt.Manager.GetAPIReader(),
			Off:   !options.trackConfigs,
		},
		checker: limits.Checker{
			Measurer: measurer,
			Server:   options.metricsServer,
		},
		caller: webhooks.Caller{Policy: measurer.Policy, Tracer: rt.Tracer},
		writes: &consistency.Tracker{Cache: rt.Manager.GetCache(), Live: rt.Manager.GetAPIReader(), Clock: rt.Clock},
		outbox: notify.Outbox{
			Sender: sender,
		},
		pods:    podwatch.Watches{Client: api},
		watched: map[schema.GroupVersionKind]bool{},
	}
	c.running, err = builder.ControllerManagedBy(rt.Manager).
		For(&flagger.Canary{}).
		Watches(&flagger.Canary{}, handler.EnqueueRequestsFromMapFunc(c.stalled)).
		Watches(&flagger.MetricTemplate{}, handler.EnqueueRequestsFromMapFunc(c.all)).
		Watches(&refit.GateRun{}, handler.EnqueueRequestForOwner(rt.Manager.GetScheme(), rt.Manager.GetRESTMapper(), &flagger.Canary{})).
		Watches(&corev1.Namespace{}, handler.EnqueueRequestsFromMapFunc(c.all), builder.WithPredicates(steering.FreezeChanged(rt.Namespace))).
		Owns(&appsv1.ControllerRevision{}).
		WatchesRawSource(&c.calls).
		WatchesRawSource(&c.outbox).
		WatchesRawSource(&c.pods).
		WithOptions(service.ControllerOptions(workers)).
		Build(service.Routine(c))
	return err
}

// watch starts watching kinds that no Canary has needed so far. A cluster pays only for those that it uses,
// and need not have the others' definitions.
func (c *controller) watch(kinds ...client.Object) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, kind := range kinds {
		name, err := c.client.GroupVersionKindFor(kind)
		if err != nil {
			return err
		}
		if c.watched[name] {
			continue
		}
		if _, err := c.client.RESTMapper().RESTMapping(name.GroupKind(), name.Version); meta.IsNoMatchError(err) {
			return reference.Unusable{
				Reason:  kindNotInstalled,
				Message: fmt.Sprintf("The cluster has no %s in %s. Install its definition.", name.Kind, name.GroupVersion()),
			}
		} else if err != nil {
			return fmt.Errorf("looking up %s: %w", name.Kind, err)
		}
		if err := c.running.Watch(source.Kind(c.cache, kind, handler.EnqueueRequestsFromMapFunc(c.affected))); err != nil {
			return fmt.Errorf("watching %s: %w", name.Kind, err)
		}
		c.watched[name] = true
	}
	return nil
}

const kindNotInstalled = "KindNotInstalled"

// affected goes by name for workloads and Services, which change often. Any config or route may be a Canary's.
func (c *controller) affected(ctx context.Context, object client.Object) []reconcile.Request {
	return c.where(ctx, object.GetNamespace(), func(canary *flagger.Canary) bool {
		switch object.(type) {
		case *appsv1.Deployment, *appsv1.DaemonSet, *corev1.Service:
			return strings.HasPrefix(object.GetName(), canary.Spec.TargetRef.Name) ||
				strings.HasPrefix(object.GetName(), canary.ServiceName())
		default:
			return true
		}
	})
}

// stalled wakes the Canaries that wait for another to go.
func (c *controller) stalled(ctx context.Context, other client.Object) []reconcile.Request {
	return c.where(ctx, other.GetNamespace(), func(canary *flagger.Canary) bool {
		return slices.ContainsFunc(
			canary.Status.Conditions,
			func(condition flagger.Condition) bool { return condition.Reason == targetTaken },
		)
	})
}

func (c *controller) all(ctx context.Context, _ client.Object) []reconcile.Request {
	return c.where(ctx, "", func(*flagger.Canary) bool { return true })
}

func (c *controller) where(
	ctx context.Context,
	namespace string,
	affected func(*flagger.Canary) bool,
) (requests []reconcile.Request) {
	for _, canary := range c.list(ctx, namespace) {
		if affected(canary) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(canary)})
		}
	}
	return requests
}

// list returns the cache's own objects, which nothing may change.
func (c *controller) list(ctx context.Context, namespace string) (canaries []*flagger.Canary) {
	var list flagger.CanaryList
	if err := c.cache.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		telemetry.Log(ctx).Error(err, "Cannot list Canaries")
	}
	for i := range list.Items {
		canaries = append(canaries, &list.Items[i])
	}
	return canaries
}
