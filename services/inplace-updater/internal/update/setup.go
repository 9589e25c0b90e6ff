package update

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
	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/services/inplace-updater/internal/configs"
	"refit.dev/services/inplace-updater/internal/inplacecheck"
	"refit.dev/services/inplace-updater/internal/target"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/podcache"
	"refit.dev/shared/revision"
	"refit.dev/shared/rollout"
	"refit.dev/shared/service"
	"refit.dev/shared/sidecarset"
	"refit.dev/shared/steering"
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

// Cache returns the cache's options. It does not filter ControllerRevisions, since those of StatefulSets and DaemonSets
// have no common label.
func Cache(pods *podcache.Cache) cache.Options {
	return cache.Options{NewInformer: pods.NewInformer, ByObject: map[client.Object]cache.ByObject{
		&corev1.Pod{}:     {Transform: pods.Transform},
		&corev1.Service{}: {Transform: sidecarset.TrimService},
	}}
}

// Setup adds the controller to the service. minUptime applies to the InPlaceRollouts that do not set their own.
func Setup(ctx context.Context, rt *service.Runtime, pods *podcache.Cache, minUptime time.Duration) error {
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
	driver.Trim = pods.Trim
	driver.DaemonSets = rt.Manager.GetClient()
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
		minUptime: minUptime,
	}
	reconciler, err := rt.ConfirmFreezes(c)
	if err != nil {
		return err
	}
	edited := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	frozen := builder.WithPredicates(steering.FreezeChanged(rt.Namespace))
	configMaps := source.Kind[client.Object](digests.Metadata, configs.ConfigMapMetadata(), rollout.Batched(c.ofConfigMap))
	return builder.ControllerManagedBy(rt.Manager).
		For(&refit.InPlaceRollout{}).
		Owns(&appsv1.ControllerRevision{}).
		Owns(&corev1.Pod{}).
		Watches(&appsv1.Deployment{}, driver.Prompt(c.ofWorkload)).
		Watches(&appsv1.StatefulSet{}, driver.Prompt(c.ofWorkload)).
		Watches(&appsv1.DaemonSet{}, driver.Prompt(c.ofWorkload)).
		Watches(&appsv1.ReplicaSet{}, driver.Prompt(c.ofDependent)).
		Watches(&appsv1.ControllerRevision{}, handler.EnqueueRequestsFromMapFunc(c.ofDependent)).
		Watches(&refit.InPlaceRollout{}, handler.EnqueueRequestsFromMapFunc(c.waitingForWorkload), edited).
		Watches(&corev1.Pod{}, driver.Paced(c.ofPod)).
		Watches(&policyv1.PodDisruptionBudget{}, rollout.Batched(c.underWay)).
		Watches(&corev1.Namespace{}, rollout.Batched(c.all), frozen).
		WatchesRawSource(c.driver.Messages()).
		WatchesRawSource(configMaps).
		WithOptions(service.ControllerOptions(workers)).
		Complete(service.Routine(reconciler))
}

func controllerUID(object client.Object) []string {
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return []string{string(owner.UID)}
	}
	return nil
}
