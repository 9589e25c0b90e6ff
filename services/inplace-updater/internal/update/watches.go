package update

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podconfig"
	"refit.dev/shared/rollout"
	"refit.dev/shared/telemetry"
	"refit.dev/shared/workload"
)

func (c *controller) ofPod(ctx context.Context, pod client.Object) []reconcile.Request {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.Kind != "ReplicaSet" {
		return c.ofDependent(ctx, pod)
	}
	var replicaSet appsv1.ReplicaSet
	key := client.ObjectKey{Namespace: pod.GetNamespace(), Name: owner.Name}
	if err := c.client.Get(ctx, key, &replicaSet, client.UnsafeDisableDeepCopy); err != nil {
		// A ReplicaSet that the cache lacks triggers a reconcile when it arrives.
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
		return r.Spec.TargetRef.Kind == kind &&
			(r.Spec.TargetRef.Name == name || r.Spec.TargetRef.Name+flagger.PrimarySuffix == name)
	})
	// The rollout that the label names may have been deleted, and have left the workload held.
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

// waitingForWorkload enqueues the rollouts that wait for another to give up their workload. The other rollout may go
// without any write to the workload, so watching workloads is not enough.
func (c *controller) waitingForWorkload(ctx context.Context, other client.Object) []reconcile.Request {
	return c.where(ctx, other, func(r *refit.InPlaceRollout) bool {
		reason := rollout.SummaryOf(r.Status.RolloutStatus).Reason
		return reason == targetTaken || reason == takingOver
	})
}

func (c *controller) underWay(ctx context.Context, budget client.Object) []reconcile.Request {
	return c.where(ctx, budget, func(r *refit.InPlaceRollout) bool { return r.Status.StartedAt != nil })
}

// all enqueues every rollout in the cluster. object must be cluster-scoped.
func (c *controller) all(ctx context.Context, object client.Object) []reconcile.Request {
	return c.where(ctx, object, func(*refit.InPlaceRollout) bool { return true })
}

// where enqueues the affected rollouts in the namespace of object.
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
