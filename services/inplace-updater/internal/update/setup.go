package update

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/services/inplace-updater/internal/configs"
	"refit.dev/services/inplace-updater/internal/inplacecheck"
	"refit.dev/services/inplace-updater/internal/target"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/podconfig"
	"refit.dev/shared/revision"
	"refit.dev/shared/rollout"
	"refit.dev/shared/service"
	"refit.dev/shared/steering"
	"refit.dev/shared/telemetry"
	"refit.dev/shared/workload"
)

// +kubebuilder:rbac:groups=refit.dev,resources=inplacerollouts,verbs=list;watch;patch
// +kubebuilder:rbac:groups=refit.dev,resources=inplacerollouts/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=pods,verbs=get;list;watch;patch;create;delete
// +kubebuilder:rbac:groups=apps,resources=deployments;replicasets;statefulsets;daemonsets,verbs=get
// +kubebuilder:rbac:groups="",resources=nodes;namespaces,verbs=list;watch
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=list;watch
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets/status,verbs=patch
// +kubebuilder:rbac:groups=apps,resources=controllerrevisions,verbs=get;list;watch;create;patch;delete

const (
	// controlledBy indexes pods and ReplicaSets by their controller's UID.
	controlledBy = "controlledBy"
	workers      = 8
)

// Cache holds every ControllerRevision, since those of StatefulSets and DaemonSets have no common label.
func Cache(service.Options) cache.Options {
	return cache.Options{ByObject: map[client.Object]cache.ByObject{}}
}

// Setup adds the controller to the service.
func Setup(ctx context.Context, rt *service.Runtime) error {
	indexer := rt.Manager.GetFieldIndexer()
	err := errors.Join(
		indexer.IndexField(ctx, &corev1.Pod{}, controlledBy, controllerUID),
		indexer.IndexField(ctx, &appsv1.ReplicaSet{}, controlledBy, controllerUID))
	if err != nil {
		return fmt.Errorf("indexing pods and ReplicaSets: %w", err)
	}
	driver, err := rollout.NewDriver(ctx, rt, bus.KindInPlaceRollout)
	if err != nil {
		return err
	}
	digests, err := configs.NewDigests(rt, rt.Clock)
	if err != nil {
		return err
	}
	discoverer, err := discovery.NewDiscoveryClientForConfigAndClient(rt.Manager.GetConfig(), rt.Manager.GetHTTPClient())
	if err != nil {
		return fmt.Errorf("making a discovery client: %w", err)
	}
	c := &controller{
		digests:   digests,
		checker:   inplacecheck.New(rt.Manager.GetClient(), discoverer, rt.Clock),
		client:    rt.Manager.GetClient(),
		live:      rt.Manager.GetAPIReader(),
		clock:     rt.Clock,
		writer:    target.Writer{Client: rt.Manager.GetClient()},
		revisions: revision.Store{Client: rt.Manager.GetClient(), Live: rt.Manager.GetAPIReader()},
		driver:    driver,
	}
	return builder.ControllerManagedBy(rt.Manager).
		For(&refit.InPlaceRollout{}).
		Owns(&appsv1.ControllerRevision{}).
		Owns(&corev1.Pod{}).
		Watches(&appsv1.Deployment{}, handler.EnqueueRequestsFromMapFunc(c.ofWorkload)).
		Watches(&appsv1.StatefulSet{}, handler.EnqueueRequestsFromMapFunc(c.ofWorkload)).
		Watches(&appsv1.DaemonSet{}, handler.EnqueueRequestsFromMapFunc(c.ofWorkload)).
		Watches(&appsv1.ReplicaSet{}, handler.EnqueueRequestsFromMapFunc(c.ofDependent)).
		Watches(&appsv1.ControllerRevision{}, handler.EnqueueRequestsFromMapFunc(c.ofDependent)).
		Watches(&refit.InPlaceRollout{}, handler.EnqueueRequestsFromMapFunc(c.waitingForWorkload), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&corev1.Pod{}, rollout.Batched(c.ofPod)).
		Watches(&policyv1.PodDisruptionBudget{}, rollout.Batched(c.underWay)).
		Watches(&corev1.Namespace{}, rollout.Batched(c.all), builder.WithPredicates(steering.FreezeChanged(rt.Namespace))).
		WatchesRawSource(c.driver.Messages()).
		WatchesRawSource(source.Kind[client.Object](digests.Metadata, configs.ConfigMapMetadata(), rollout.Batched(c.ofConfigMap))).
		WithOptions(service.ControllerOptions(workers)).
		Complete(service.Routine(c))
}

func controllerUID(object client.Object) []string {
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return []string{string(owner.UID)}
	}
	return nil
}

func (c *controller) ofPod(ctx context.Context, pod client.Object) []reconcile.Request {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.Kind != "ReplicaSet" {
		return c.ofDependent(ctx, pod)
	}
	// A ReplicaSet that the cache lacks brings a pass of its own when it arrives.
	var replicaSet appsv1.ReplicaSet
	if c.client.Get(
		ctx,
		client.ObjectKey{Namespace: pod.GetNamespace(), Name: owner.Name},
		&replicaSet,
		client.UnsafeDisableDeepCopy,
	) != nil {
		return nil
	}
	return c.ofDependent(ctx, &replicaSet)
}

func (c *controller) ofDependent(ctx context.Context, dependent client.Object) []reconcile.Request {
	owner := metav1.GetControllerOfNoCopy(dependent)
	return c.where(ctx, dependent, func(r *refit.InPlaceRollout) bool {
		return owner != nil && r.Spec.TargetRef.Kind == owner.Kind && r.Spec.TargetRef.Name == owner.Name
	})
}

func (c *controller) ofWorkload(ctx context.Context, object client.Object) []reconcile.Request {
	kind, name := workload.Of(object).Kind, object.GetName()
	requests := c.where(ctx, object, func(r *refit.InPlaceRollout) bool {
		return r.Spec.TargetRef.Kind == kind && (r.Spec.TargetRef.Name == name || r.Spec.TargetRef.Name+primarySuffix == name)
	})
	// The rollout that the label names may be gone, and have left the workload held.
	if claimant := object.GetLabels()[refit.ManagedLabel]; claimant != "" {
		requests = append(
			requests,
			reconcile.Request{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: claimant}},
		)
	}
	return requests
}

func (c *controller) ofConfigMap(ctx context.Context, configMap client.Object) []reconcile.Request {
	isFor := func(record refit.ConfigMapRecord) bool { return record.Name == configMap.GetName() }
	return c.where(ctx, configMap, func(r *refit.InPlaceRollout) bool {
		return slices.ContainsFunc(podconfig.StableRecords(&r.Status), isFor)
	})
}

// waitingForWorkload wakes the rollouts that wait for another to go. It may leave its workload untouched.
func (c *controller) waitingForWorkload(ctx context.Context, other client.Object) []reconcile.Request {
	return c.where(ctx, other, func(r *refit.InPlaceRollout) bool {
		reason := rollout.SummaryOf(r.Status.RolloutStatus).Reason
		return reason == targetTaken || reason == takingOver
	})
}

func (c *controller) underWay(ctx context.Context, budget client.Object) []reconcile.Request {
	return c.where(ctx, budget, func(r *refit.InPlaceRollout) bool { return r.Status.StartedAt != nil })
}

// all is for an object that has no namespace.
func (c *controller) all(ctx context.Context, object client.Object) []reconcile.Request {
	return c.where(ctx, object, func(*refit.InPlaceRollout) bool { return true })
}

// where finds the affected rollouts in the namespace of neighbour.
func (c *controller) where(
	ctx context.Context,
	object client.Object,
	affected func(*refit.InPlaceRollout) bool,
) []reconcile.Request {
	var rollouts refit.InPlaceRolloutList
	err := c.client.List(ctx, &rollouts, client.InNamespace(object.GetNamespace()), client.UnsafeDisableDeepCopy)
	if err != nil {
		telemetry.Log(ctx).Error(err, "Cannot list InPlaceRollouts")
	}
	var requests []reconcile.Request
	for i := range rollouts.Items {
		if affected(&rollouts.Items[i]) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&rollouts.Items[i])})
		}
	}
	return requests
}
