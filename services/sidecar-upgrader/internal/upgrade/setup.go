package upgrade

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/services/sidecar-upgrader/internal/fleet"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	"refit.dev/shared/bus"
	"refit.dev/shared/podcache"
	"refit.dev/shared/podresize"
	"refit.dev/shared/revision"
	"refit.dev/shared/rollout"
	"refit.dev/shared/service"
	"refit.dev/shared/sidecarset"
	"refit.dev/shared/steering"
	"refit.dev/shared/telemetry"
)

// +kubebuilder:rbac:groups=apps.kruise.io,resources=sidecarsets,verbs=list;watch;patch
// +kubebuilder:rbac:groups=apps.kruise.io,resources=sidecarsets/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=pods,verbs=get;list;watch;patch;create;delete
// +kubebuilder:rbac:groups="",resources=pods/resize;pods/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=pods/eviction,verbs=create
// +kubebuilder:rbac:groups="",resources=nodes;services,verbs=list;watch
// +kubebuilder:rbac:groups=apps,resources=controllerrevisions,verbs=list
// +kubebuilder:rbac:groups=apps,resources=deployments;replicasets;statefulsets;daemonsets,verbs=get
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=list;watch
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets/status,verbs=patch
// +kubebuilder:rbac:groups=refit.dev,namespace=refit-system,resources=gates,verbs=get
// +kubebuilder:rbac:groups=apps,namespace=refit-system,resources=controllerrevisions,verbs=get;list;watch;create;patch;delete

const workers = 4

// Cache limits the cache's ControllerRevisions to Refit's own, and makes it keep its pods in pods.
func Cache(options service.Options, pods *podcache.Cache) cache.Options {
	return cache.Options{NewInformer: pods.NewInformer, ByObject: map[client.Object]cache.ByObject{
		&corev1.Pod{}:     {Transform: pods.Transform},
		&corev1.Service{}: {Transform: sidecarset.TrimService},
		&appsv1.ControllerRevision{}: {
			Namespaces: map[string]cache.Config{options.Namespace: {}},
			Label:      revision.Selector(),
		},
	}}
}

// Settings are the service's own flags.
type Settings struct {
	// KruiseNamespace is where OpenKruise kept its revisions. They are imported for each SidecarSet that is new to Refit.
	KruiseNamespace string
	// MinUptime applies to the SidecarSets that do not set their own.
	MinUptime time.Duration
	// Lookahead is how many of the pods that are next in turn a reconcile of a large fleet reads.
	Lookahead int
}

// Setup adds the controller to the service.
func Setup(ctx context.Context, rt *service.Runtime, pods *podcache.Cache, settings Settings) error {
	if !rt.Scope.OpenKruise {
		return errors.New("with --openkruise-api=false there are no SidecarSets to upgrade")
	}
	driver, err := rollout.NewDriver(ctx, rt, bus.KindSidecarSet)
	if err != nil {
		return err
	}
	driver.Trim = pods.Trim
	driver.Lookahead = settings.Lookahead
	c := &controller{
		pods: pods, stamps: stamps{bySidecarSet: map[string]*fleet.Stamps{}},
		client: rt.Manager.GetClient(), clock: rt.Clock, namespace: rt.Namespace, driver: driver,
		kruiseNamespace: rt.Scope.IfServed(settings.KruiseNamespace),
		minUptime:       settings.MinUptime,
		sets:            sidecarset.NewIndex(rt.Namespace),
		revisions:       revision.Store{Client: rt.Manager.GetClient(), Live: rt.Manager.GetAPIReader()},
	}
	discoverer, err := discovery.NewDiscoveryClientForConfigAndClient(rt.Manager.GetConfig(), rt.Manager.GetHTTPClient())
	if err != nil {
		return fmt.Errorf("making a discovery client: %w", err)
	}
	// This is asked once. An upgrade of the cluster can only allow more, and restarts this service when it drains nodes.
	if c.resizes, err = podresize.Discover(discoverer); err != nil {
		return err
	}
	c.servedNamespaces = []string{metav1.NamespaceAll}
	if rt.Scope.Confined() {
		c.servedNamespaces = rt.Scope.Namespaces
	}
	if err := c.sets.Follow(ctx, rt.Manager.GetCache()); err != nil {
		return err
	}
	// Start this informer with the others, so that the first upgrade does not wait for it.
	if _, err := rt.Manager.GetCache().GetInformer(ctx, &corev1.Service{}); err != nil {
		return fmt.Errorf("watching Services: %w", err)
	}
	reconciler, err := rt.ConfirmFreezes(c)
	if err != nil {
		return err
	}
	progress := progressOnly()
	edited := builder.WithPredicates(predicate.Not(progress))
	relabelled := builder.WithPredicates(predicate.LabelChangedPredicate{})
	frozen := builder.WithPredicates(steering.FreezeChanged(rt.Namespace))
	everySet := func(*kruise.SidecarSet) bool { return true }
	return builder.ControllerManagedBy(rt.Manager).
		For(&kruise.SidecarSet{}, edited).
		Watches(&appsv1.ControllerRevision{}, handler.EnqueueRequestsFromMapFunc(c.forAllPods(setOfRevision))).
		Owns(&corev1.Pod{}).
		Watches(&kruise.SidecarSet{}, rollout.Batched(c.forAllPods(setAndBase)), edited).
		Watches(&kruise.SidecarSet{}, driver.Paced(setAndBase), builder.WithPredicates(progress)).
		Watches(&corev1.Pod{}, driver.Paced(c.setsOfPod)).
		Watches(&policyv1.PodDisruptionBudget{}, driver.Paced(c.setsWhere(underWay))).
		Watches(&corev1.Namespace{}, rollout.Batched(c.forAllPods(c.setsWhere(readsNamespaceLabels))), relabelled).
		Watches(&corev1.Namespace{}, rollout.Batched(c.setsWhere(everySet)), frozen).
		WatchesRawSource(c.driver.Messages()).
		WatchesRawSource(c.driver.WorkloadRuns()).
		WithOptions(service.ControllerOptions(workers)).
		Complete(service.Routine(reconciler))
}

func (c *controller) setsOfPod(ctx context.Context, object client.Object) []reconcile.Request {
	pod, ok := object.(*corev1.Pod)
	if !ok {
		return nil
	}
	// A namespace that the cache lacks is treated as having no labels. Its arrival triggers another reconcile.
	var namespace corev1.Namespace
	_ = c.client.Get(ctx, client.ObjectKey{Name: pod.Namespace}, &namespace, client.UnsafeDisableDeepCopy)
	requests := requestsFor(append(setsOf(pod), c.lacking(pod, namespace.Labels)...)...)
	for _, request := range requests {
		c.driver.PodChanged(request.NamespacedName, client.ObjectKeyFromObject(pod))
	}
	return requests
}

// forAllPods makes the SidecarSets that sets names read all their pods when they are next reconciled.
func (c *controller) forAllPods(sets handler.MapFunc) handler.MapFunc {
	return func(ctx context.Context, object client.Object) []reconcile.Request {
		requests := sets(ctx, object)
		for _, request := range requests {
			c.driver.AllPodsChanged(request.NamespacedName)
		}
		return requests
	}
}

func setOfRevision(_ context.Context, revision client.Object) []reconcile.Request {
	if set := revision.GetLabels()[sidecarset.NameLabel]; set != "" {
		return requestsFor(set)
	}
	return nil
}

// setAndBase enqueues a SidecarSet a second time, after a delay, by when the index has seen the edit too. It also
// enqueues the base of a canary SidecarSet, since the canary changes which pods the base selects.
func setAndBase(_ context.Context, set client.Object) []reconcile.Request {
	if base := set.GetAnnotations()[sidecarset.BaseAnnotation]; base != "" {
		return requestsFor(set.GetName(), base)
	}
	return requestsFor(set.GetName())
}

func requestsFor(sets ...string) []reconcile.Request {
	requests := make([]reconcile.Request, len(sets))
	for i, name := range sets {
		requests[i].Name = name
	}
	return requests
}

func underWay(set *kruise.SidecarSet) bool { return set.Status.StartedAt != nil }

// readsNamespaceLabels reports whether a SidecarSet selects namespaces by label, or has a Gate's step that may.
func readsNamespaceLabels(set *kruise.SidecarSet) bool {
	return set.Spec.NamespaceSelector != nil || rollout.HasGatedCandidate(set.Status.RolloutStatus)
}

func (c *controller) setsWhere(
	affected func(*kruise.SidecarSet) bool,
) func(context.Context, client.Object) []reconcile.Request {
	return func(ctx context.Context, _ client.Object) []reconcile.Request {
		var sets kruise.SidecarSetList
		if err := c.client.List(ctx, &sets, client.UnsafeDisableDeepCopy); err != nil {
			telemetry.Log(ctx).Error(err, "Cannot list SidecarSets")
		}
		var requests []reconcile.Request
		for i := range sets.Items {
			if affected(&sets.Items[i]) {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&sets.Items[i])})
			}
		}
		return requests
	}
}
