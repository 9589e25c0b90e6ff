package controller

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"refit.dev/services/canary-analyzer/internal/canary/analysis"
	"refit.dev/services/canary-analyzer/internal/canary/configs"
	"refit.dev/services/canary-analyzer/internal/canary/managerremoval"
	"refit.dev/services/canary-analyzer/internal/gate"
	"refit.dev/services/canary-analyzer/internal/metrics/threshold"
	"refit.dev/services/canary-analyzer/internal/notify"
	"refit.dev/services/canary-analyzer/internal/webhook"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/consistency"
	"refit.dev/shared/fieldmanagers"
	"refit.dev/shared/revision"
	"refit.dev/shared/service"
	"refit.dev/shared/steering"
)

// +kubebuilder:rbac:groups=flagger.app,resources=canaries,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups=flagger.app,resources=canaries/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch
// +kubebuilder:rbac:groups=apps,resources=controllerrevisions,verbs=get;list;watch;create;patch;delete

const workers = 8

// Cache keeps other controllers' revisions, and the content of ConfigMaps and Secrets, out of the service's cache.
func Cache(service.Options) cache.Options {
	options := cache.Options{
		ByObject: map[client.Object]cache.ByObject{&appsv1.ControllerRevision{}: {Label: revision.Selector()}},

		DefaultTransform: managerremoval.Strip,
	}
	configs.StripFromCache(options.ByObject)
	return options
}

// Setup adds the controller to the service. judge gets the runs that have a Gate.
func Setup(
	ctx context.Context,
	rt *service.Runtime,
	options *Options,
	querier threshold.Querier,
	sender notify.Sender,
	judge gate.Judge,
) error {
	manager := rt.Manager
	clientset, err := kubernetes.NewForConfigAndClient(manager.GetConfig(), manager.GetHTTPClient())
	if err != nil {
		return fmt.Errorf("setting up a client for pods: %w", err)
	}
	if err := manager.GetFieldIndexer().IndexField(ctx, &flagger.Canary{}, canaryIndex, indexKeys); err != nil {
		return fmt.Errorf("indexing Canaries: %w", err)
	}
	managerRemoval, err := managerremoval.Setup(manager)
	if err != nil {
		return err
	}
	sender.Default = options.defaultChannel()
	c := &controller{
		options:        options,
		refitNamespace: rt.Namespace,
		scope:          rt.Scope,
		client:         client.WithFieldOwner(manager.GetClient(), fieldmanagers.Analyzer),
		cache:          manager.GetCache(),
		live:           manager.GetAPIReader(),
		writes:         &consistency.Tracker{Cache: manager.GetCache(), Live: manager.GetAPIReader(), Clock: rt.Clock},
		clock:          rt.Clock,
		tracer:         rt.Tracer,
		announcer:      rt.NewAnnouncer(),
		metrics:        newMetrics(rt.Metrics, rt.Version, options.provider),
		judge:          judge,
		managerRemoval: managerRemoval,
		configs:        &configs.Tracker{Cache: manager.GetCache(), Live: manager.GetAPIReader(), Off: !options.trackConfigs},
		analysis: analysis.Runner{
			Webhooks:      webhook.Caller{Policy: querier.Policy, Tracer: rt.Tracer},
			Querier:       querier,
			MetricsServer: options.metricsServer,
			Cache:         manager.GetCache(),
			Clock:         rt.Clock,
		},
		alerts:  notify.Outbox{Sender: sender},
		pods:    podWatches{client: clientset},
		kinds:   optionalKinds{mapper: manager.GetRESTMapper(), missingAt: map[schema.GroupKind]time.Time{}},
		watched: map[schema.GroupVersionKind]bool{},
	}

	reconciler, err := rt.ConfirmFreezes(c)
	if err != nil {
		return err
	}
	everyCanary := handler.EnqueueRequestsFromMapFunc(c.everyCanary)
	owningCanary := handler.EnqueueRequestForOwner(manager.GetScheme(), manager.GetRESTMapper(), &flagger.Canary{})
	c.running, err = builder.ControllerManagedBy(manager).
		For(&flagger.Canary{}).
		Watches(&flagger.Canary{}, handler.EnqueueRequestsFromMapFunc(c.rivalsOf)).
		Watches(&flagger.MetricTemplate{}, everyCanary).
		Watches(&refit.GateRun{}, owningCanary).
		Watches(&corev1.Namespace{}, everyCanary, builder.WithPredicates(steering.FreezeChanged(rt.Namespace))).
		Owns(&appsv1.ControllerRevision{}).
		WatchesRawSource(&c.calls).
		WatchesRawSource(&c.alerts).
		WatchesRawSource(&c.pods).
		WithOptions(service.ControllerOptions(workers)).
		Build(service.Routine(reconciler))
	return err
}
