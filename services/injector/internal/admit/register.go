// Package admit answers the API server's admission requests. It never waits for NATS.
package admit

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/services/injector/internal/mutation"
	"refit.dev/services/injector/internal/sidecarrevision"
	"refit.dev/services/injector/internal/sidecarvalidation"
	"refit.dev/shared/bus"
	"refit.dev/shared/service"
	"refit.dev/shared/sidecarset"
)

// +kubebuilder:rbac:groups=apps.kruise.io,resources=sidecarsets,verbs=list;watch
// +kubebuilder:rbac:groups=refit.dev,resources=inplacerollouts,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch

// The paths that the webhooks are served on.
const (
	// KeyedPodsPath is followed by a secret key.
	KeyedPodsPath           = "/pods/key/"
	FallbackPodsPath        = "/pods"
	RemoveAdmittedLabelPath = "/unmark"
	WorkloadsPath           = "/workloads"
	ReplicaSetsPath         = "/replicasets"
	HeldPodsPath            = "/setpods"
	DeletionsPath           = "/deletions"
	ValidatePath            = "/validate"
)

// Options are admission's settings.
type Options struct {
	// KruiseNamespace is where OpenKruise kept its revisions and its allow-list.
	KruiseNamespace string
	// AllowAnyAnnotation lets a set that no rule of the allow-list is for patch any annotation.
	AllowAnyAnnotation bool
}

// Registration tells admission about its own entries in the webhook configuration.
type Registration struct {
	KnowsKey KeyCheck
	// HoldsEnforced reports whether the entries that enforce a hold are there.
	HoldsEnforced func(context.Context) bool
}

var errUnsynced = errors.New("still reading SidecarSets")

// Register serves the webhooks on server.
func Register(
	ctx context.Context,
	server webhook.Server,
	rt *service.Runtime,
	options Options,
	registered Registration,
) error {
	objects := reader{cache: rt.Manager.GetClient(), live: rt.Manager.GetAPIReader()}
	sets := sidecarset.NewIndex(rt.Namespace)
	if rt.Scope.OpenKruise {
		if err := sets.Follow(ctx, rt.Manager.GetCache()); err != nil {
			return err
		}
	}
	options.KruiseNamespace = rt.Scope.IfServed(options.KruiseNamespace)
	if err := sidecarrevision.IndexRevisions(ctx, rt.Manager.GetFieldIndexer()); err != nil {
		return fmt.Errorf("indexing revisions: %w", err)
	}
	revisions := sidecarrevision.NewReader(objects.cache, objects.live, rt.Namespace, options.KruiseNamespace)
	timer := newLatencyMetrics(rt.Metrics, rt.Clock, rt.Manager.GetLogger().WithName("admission"))

	newPods := &pods{
		reader:    objects,
		sets:      sets,
		revisions: revisions,
		slots:     sidecarrevision.NewSlots(rt.Manager.GetClient(), objects.live),
		injectionEvents: newInjectionEvents(
			rt,
		),
		clock:       rt.Clock,
		controllers: Controllers(rt.Namespace),
		namespace:   rt.Namespace,
		launchOrder: rt.Scope.OpenKruise,
	}
	server.Register(
		KeyedPodsPath+"{key}",
		requireKey(registered.KnowsKey, onceSynced(sets, timer.podWebhook(newPods.answer))),
	)
	server.Register(FallbackPodsPath, onceSynced(sets, timer.podWebhook(newPods.fallback)))
	server.Register(RemoveAdmittedLabelPath, timer.podWebhook(removeAdmittedLabel))
	server.Register(WorkloadsPath, timer.webhook(WorkloadsPath, &workloads{
		reader: objects, writer: rt.Manager.GetClient(), bus: rt.Bus, tracer: rt.Tracer, clock: rt.Clock,
		scope: rt.Scope, namespace: rt.Namespace, holdsEnforced: registered.HoldsEnforced,
	}))
	server.Register(ReplicaSetsPath, timer.webhook(ReplicaSetsPath, replicaSets{objects}))
	server.Register(HeldPodsPath, timer.webhook(HeldPodsPath, heldPods{reader: objects, writer: rt.Manager.GetClient()}))
	server.Register(DeletionsPath, timer.webhook(DeletionsPath, deletions{
		reader: objects, writer: rt.Manager.GetClient(), clock: rt.Clock, namespace: rt.Namespace,
	}))
	server.Register(
		ValidatePath,
		timer.webhook(ValidatePath, validation{scope: rt.Scope, tracer: rt.Tracer, sets: &sidecarvalidation.Validator{
			Client: rt.Manager.GetClient(), Live: objects.live, Revisions: revisions,
			Namespace: rt.Namespace, KruiseNamespace: options.KruiseNamespace, AllowAnyAnnotation: options.AllowAnyAnnotation,
		}}),
	)
	return rt.Manager.AddReadyzCheck("sets", func(*http.Request) error {
		if !sets.Synced() {
			return errUnsynced
		}
		return nil
	})
}

// onceSynced fails the call until every set is known. Unlike a denial, that leaves the pod to the
// failure policy, as if this replica were not up yet.
func onceSynced(sets *sidecarset.Index, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !sets.Synced() {
			http.Error(w, errUnsynced.Error(), http.StatusServiceUnavailable)
			return
		}
		next.ServeHTTP(w, request)
	})
}

// Controllers are the users that drive rollouts, for a Refit that runs in namespace.
func Controllers(namespace string) []string {
	return []string{
		userOf(namespace, bus.SidecarUpgrader),
		userOf(namespace, bus.InPlaceUpdater),
		userOf(namespace, bus.CanaryAnalyzer),
	}
}

// Injector is the injector's own user.
func Injector(namespace string) string { return userOf(namespace, bus.Injector) }

// ReplicaSetWriters are the users that may change the ReplicaSets of a held Deployment.
func ReplicaSetWriters(namespace string) []string {
	return []string{userOf(namespace, bus.InPlaceUpdater), Injector(namespace)}
}

func userOf(namespace string, name bus.Service) string {
	return "system:serviceaccount:" + namespace + ":refit-" + string(name)
}

func patched(patch mutation.Patch, warnings ...string) admission.Response {
	return admission.Patched("", patch...).WithWarnings(warnings...)
}

func dryRun(request admission.Request) bool { return ptr.Deref(request.DryRun, false) }
