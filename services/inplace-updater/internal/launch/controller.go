// Package launch is the controller that starts a pod's containers in order, by adding keys to the pod's barrier
// ConfigMap. Package launchorder explains barriers.
package launch

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/shared/launchorder"
	"refit.dev/shared/patches"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/service"
	"refit.dev/shared/telemetry"
)

// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch;patch

// workers is high because no container of a new pod starts before its barrier exists, so a queue here would slow a
// scale-up.
const workers = 16

type controller struct {
	client client.Client
	live   client.Reader
}

// Confine limits a cache's ConfigMaps to the barriers.
func Confine(options cache.Options) cache.Options {
	options.ByObject[&corev1.ConfigMap{}] = cache.ByObject{
		Label: labels.SelectorFromSet(labels.Set{launchorder.BarrierLabel: "true"}),
	}
	return options
}

// Setup adds the controller to the service.
func Setup(rt *service.Runtime) error {
	ordered := predicate.NewPredicateFuncs(func(object client.Object) bool {
		pod, ok := object.(*corev1.Pod)
		return ok && launchorder.BarrierOf(pod) != ""
	})
	return builder.ControllerManagedBy(rt.Manager).
		Named("launch").
		For(&corev1.Pod{}, builder.WithPredicates(ordered)).
		Owns(&corev1.ConfigMap{}).
		WithOptions(service.ControllerOptions(workers)).
		Complete(service.Routine(&controller{client: rt.Manager.GetClient(), live: rt.Manager.GetAPIReader()}))
}

func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var pod corev1.Pod
	err := c.client.Get(ctx, request.NamespacedName, &pod)
	if err != nil || !podhealth.Active(&pod) || launchorder.BarrierOf(&pod) == "" {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	complete, err := c.open(ctx, &pod)
	switch {
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return reconcile.Result{}, nil
	case err != nil:
		return reconcile.Result{}, fmt.Errorf("keeping barrier %s: %w", launchorder.BarrierOf(&pod), err)
	case !complete || pod.Annotations[launchorder.CompletedAnnotation] == "true":
		return reconcile.Result{}, nil
	}
	next := pod.DeepCopy()
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, launchorder.CompletedAnnotation, "true")
	err = c.client.Patch(ctx, next, patches.IfUnchanged(&pod))
	if err != nil {
		return reconcile.Result{}, fmt.Errorf("recording that every container may start: %w", err)
	}
	return reconcile.Result{}, nil
}

// open adds to the pod's barrier the keys that are due, and reports whether it then has all of them.
func (c *controller) open(ctx context.Context, pod *corev1.Pod) (bool, error) {
	key := client.ObjectKey{Namespace: pod.Namespace, Name: launchorder.BarrierOf(pod)}
	var stored corev1.ConfigMap
	err := c.client.Get(ctx, key, &stored)
	if apierrors.IsNotFound(err) {
		barrier := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
		complete := fill(barrier, pod)
		if err := c.client.Create(ctx, barrier); !apierrors.IsAlreadyExists(err) {
			return complete, err
		}
		// Either the cache is stale, or OpenKruise created the barrier, which then lacks the label that the cache
		// selects by.
		err = c.live.Get(ctx, key, &stored)
	}
	if err != nil {
		return false, err
	}
	if free, err := c.mayWrite(ctx, &stored, pod); err != nil || !free {
		telemetry.Log(ctx).V(1).Info("The pod's barrier belongs to something else", "configMap", key.Name)
		return false, err
	}
	barrier := stored.DeepCopy()
	complete := fill(barrier, pod)
	if equality.Semantic.DeepEqual(barrier, &stored) {
		return complete, nil
	}
	return complete, c.client.Patch(ctx, barrier, patches.IfUnchanged(&stored))
}

// mayWrite reports whether a ConfigMap is the pod's own barrier, or was the barrier of a pod that is gone. A pod's
// author can name any ConfigMap as the barrier, and must not get it overwritten that way.
func (c *controller) mayWrite(ctx context.Context, barrier *corev1.ConfigMap, pod *corev1.Pod) (bool, error) {
	if ownedBy(barrier, pod) {
		return true, nil
	}
	owner := metav1.GetControllerOfNoCopy(barrier)
	if owner == nil || owner.Kind != "Pod" {
		return false, nil
	}
	var other corev1.Pod
	err := c.client.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: owner.Name}, &other)
	return other.UID != owner.UID, client.IgnoreNotFound(err)
}

func ownedBy(barrier *corev1.ConfigMap, pod *corev1.Pod) bool {
	return slices.ContainsFunc(
		barrier.OwnerReferences,
		func(owner metav1.OwnerReference) bool { return owner.UID == pod.UID },
	)
}

// fill makes barrier the pod's, with the keys that are due. It drops any keys that were for an earlier pod.
func fill(barrier *corev1.ConfigMap, pod *corev1.Pod) (complete bool) {
	if !ownedBy(barrier, pod) {
		barrier.Data = nil
	}
	if owner := metav1.GetControllerOfNoCopy(barrier); owner == nil || owner.UID != pod.UID {
		barrier.OwnerReferences = []metav1.OwnerReference{
			{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID, Controller: new(true)},
		}
	}
	metav1.SetMetaDataLabel(&barrier.ObjectMeta, launchorder.BarrierLabel, "true")
	barrier.Data, complete = keys(pod, barrier.Data)
	return complete
}
