package service

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/trace"
	"k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/telemetry"
)

const (
	// stopTimeout and flushTimeout together stay inside a pod's default grace period.
	stopTimeout  = 15 * time.Second
	flushTimeout = 3 * time.Second
	probeTimeout = 500 * time.Millisecond
)

// Runtime is what a service builds its controllers from.
type Runtime struct {
	Options
	Name    bus.Service
	Version string
	Manager manager.Manager
	Bus     *bus.Client
	Tracer  trace.Tracer
	Metrics prometheus.Registerer
	Clock   clock.Clock
}

// NewScheme registers every kind that Refit reads or writes.
func NewScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		clientscheme.AddToScheme,
		refit.AddToScheme,
		kruise.AddToScheme,
		flagger.AddToScheme,
	)
	return scheme, builder.AddToScheme(scheme)
}

func run(ctx context.Context, definition Definition, options Options, log logr.Logger) error {
	ctrllog.SetLogger(log)
	klog.SetLogger(log)
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Error(err, "Cannot export traces") }))
	ctx = logr.NewContext(ctx, log)

	traces, err := telemetry.NewTracerProvider(ctx, "refit-"+string(definition.Name), definition.Version)
	if err != nil {
		return err
	}
	defer func() {
		flush, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := traces.Shutdown(flush); err != nil {
			log.Error(err, "Some spans were not exported")
		}
	}()

	plain, err := newManager(definition, options, log)
	if err != nil {
		return err
	}
	mgr, err := withEventSink(ctx, plain, options)
	if err != nil {
		return err
	}
	defer mgr.broadcaster.Shutdown()
	client, err := bus.Connect(definition.Name, options.bus, clock.RealClock{}, log.WithName("bus"))
	if err != nil {
		return err
	}
	defer client.Close()
	defer deliverEvents(ctx, client)()

	rt := &Runtime{
		Options: options, Name: definition.Name, Version: definition.Version, Manager: mgr, Bus: client,
		Tracer: telemetry.Thin(traces.Tracer("refit.dev")), Metrics: metrics.Registry, Clock: clock.RealClock{},
	}
	registerMetrics(rt, definition.Version)
	if err := definition.Setup(ctx, rt); err != nil {
		return err
	}
	log.Info("Starting", "service", definition.Name, "version", definition.Version)
	if err := mgr.Start(ctx); err != nil {
		return err
	}
	log.Info("Stopped")
	return nil
}

// deliverEvents outlives ctx, so that the events of the last reconciles still go out.
func deliverEvents(ctx context.Context, client *bus.Client) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var delivery sync.WaitGroup
	delivery.Go(func() { client.DeliverEvents(ctx) })
	return func() {
		cancel()
		delivery.Wait()
	}
}

func newManager(definition Definition, options Options, log logr.Logger) (manager.Manager, error) {
	config, err := restConfig(definition, options)
	if err != nil {
		return nil, err
	}
	scheme, err := NewScheme()
	if err != nil {
		return nil, err
	}
	var caching cache.Options
	if definition.Cache != nil {
		caching = definition.Cache(options)
	}
	caching.DefaultNamespaces = options.Scope.Cached()
	if caching.DefaultTransform == nil {
		caching.DefaultTransform = cache.TransformStripManagedFields()
	}

	// A runnable that is not a controller logs through its context, and would otherwise log nothing.
	withLogger := func() context.Context { return logr.NewContext(context.Background(), log) }
	mgr, err := manager.New(config, manager.Options{
		BaseContext:                   withLogger,
		Scheme:                        scheme,
		Logger:                        log,
		Cache:                         caching,
		Metrics:                       metricsserver.Options{BindAddress: options.metricsAddress},
		HealthProbeBindAddress:        options.healthAddress,
		PprofBindAddress:              options.profileAddress,
		LeaderElection:                options.leaderElect && !definition.OwnElection,
		LeaderElectionID:              "refit-" + string(definition.Name),
		LeaderElectionNamespace:       options.Namespace,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 &options.leaseDuration,
		RenewDeadline:                 new(renewDeadline(options.leaseDuration)),
		RetryPeriod:                   new(retryPeriod(options.leaseDuration)),
		GracefulShutdownTimeout:       new(stopTimeout),
	})
	if err != nil {
		return nil, fmt.Errorf("starting against %s: %w", config.Host, err)
	}
	// NATS is left out of readiness on purpose: injection and rollbacks must go on without it.
	return mgr, errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("cache", synced(mgr.GetCache())))
}

func restConfig(definition Definition, options Options) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = options.kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster to talk to: pass --kubeconfig, or run in a pod")
	}
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	// The client's fixed rate limit is off. API Priority and Fairness limits requests by the server's real load.
	config.QPS = -1
	// Every replica of such a service writes, whether it leads or not.
	if !definition.OwnElection {
		config.Wrap(newLeaseFence(clock.RealClock{}, options.leaseDuration).Wrap)
	}
	config.Wrap(newWriteLimit(clock.RealClock{}).Wrap)
	config.UserAgent = "refit-" + string(definition.Name) + "/" + definition.Version
	return config, nil
}

func synced(informers cache.Cache) healthz.Checker {
	return func(request *http.Request) error {
		ctx, cancel := context.WithTimeout(request.Context(), probeTimeout)
		defer cancel()
		if !informers.WaitForCacheSync(ctx) {
			return errors.New("still reading from the API server")
		}
		return nil
	}
}
