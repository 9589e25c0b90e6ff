package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/services/canary-analyzer/internal/canary/autoscaler"
	"refit.dev/services/canary-analyzer/internal/canary/selecting"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
	"refit.dev/shared/telemetry"
)

// watch starts watching the kinds that no Canary has needed so far. A cluster then pays only for the routers and
// autoscalers that it uses, and need not have the CRDs of the others.
func (c *controller) watch(kinds ...client.Object) error {
	c.watchMu.Lock()
	defer c.watchMu.Unlock()
	for _, object := range kinds {
		kind, err := c.client.GroupVersionKindFor(object)
		if err != nil {
			return err
		}
		if c.watched[kind] {
			continue
		}
		if err := c.checkInstalled(kind); err != nil {
			return err
		}
		events := source.Kind(c.cache, object, handler.EnqueueRequestsFromMapFunc(c.canariesAffectedBy), notOnlyStatus(kind))
		if err := c.running.Watch(events); err != nil {
			return fmt.Errorf("watching %s: %w", kind.Kind, err)
		}
		c.watched[kind] = true
	}
	return nil
}

func (c *controller) isWatched(kind schema.GroupVersionKind) bool {
	c.watchMu.Lock()
	defer c.watchMu.Unlock()
	return c.watched[kind]
}

func (c *controller) checkInstalled(kind schema.GroupVersionKind) error {
	_, err := c.client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		return conditions.StalledError{
			Reason:  reasonKindNotInstalled,
			Message: fmt.Sprintf("The cluster has no %s in %s. Install its definition.", kind.Kind, kind.GroupVersion()),
		}
	}
	if err != nil {
		return fmt.Errorf("looking up %s: %w", kind.Kind, err)
	}
	return nil
}

// notOnlyStatus leaves out the status writes of autoscalers and PodDisruptionBudgets, which are frequent and which no
// Canary reads.
func notOnlyStatus(kind schema.GroupVersionKind) predicate.Predicate {
	if !slices.Contains(slices.Concat(autoscaler.Kinds(), selecting.CopiedKinds()), kind) {
		return predicate.Funcs{}
	}
	return predicate.Funcs{UpdateFunc: func(update event.UpdateEvent) bool {
		old, _ := update.ObjectOld.(*unstructured.Unstructured)
		next, _ := update.ObjectNew.(*unstructured.Unstructured)
		// A HorizontalPodAutoscaler may have no generation to compare.
		return !equality.Semantic.DeepEqual(old.Object["spec"], next.Object["spec"]) ||
			!maps.Equal(old.GetLabels(), next.GetLabels()) || !maps.Equal(old.GetAnnotations(), next.GetAnnotations())
	}}
}

// canariesAffectedBy matches workloads by name, because they change often. Any other object may matter to any Canary of
// its namespace.
func (c *controller) canariesAffectedBy(ctx context.Context, object client.Object) []reconcile.Request {
	return c.requestsFor(ctx, object.GetNamespace(), func(canary *flagger.Canary) bool {
		switch object.(type) {
		case *appsv1.Deployment, *appsv1.DaemonSet:
			return strings.HasPrefix(object.GetName(), canary.Spec.TargetRef.Name)
		default:
			return true
		}
	})
}

// canariesWaitingForTarget finds the Canaries that the deletion or edit of another could unblock.
func (c *controller) canariesWaitingForTarget(ctx context.Context, other client.Object) []reconcile.Request {
	return c.requestsFor(ctx, other.GetNamespace(), func(canary *flagger.Canary) bool {
		return slices.ContainsFunc(canary.Status.Conditions, func(condition flagger.Condition) bool {
			return condition.Reason == reasonTargetTaken
		})
	})
}

func (c *controller) everyCanary(ctx context.Context, _ client.Object) []reconcile.Request {
	return c.requestsFor(ctx, metav1.NamespaceAll, func(*flagger.Canary) bool { return true })
}

func (c *controller) requestsFor(
	ctx context.Context,
	namespace string,
	selected func(*flagger.Canary) bool,
) []reconcile.Request {
	var requests []reconcile.Request
	for _, canary := range c.listCanaries(ctx, namespace) {
		if selected(canary) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(canary)})
		}
	}
	return requests
}

// listCanaries returns objects that share their content with the cache, so the caller must not change them.
func (c *controller) listCanaries(ctx context.Context, namespace string) []*flagger.Canary {
	var list flagger.CanaryList
	if err := c.cache.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		telemetry.Log(ctx).Error(err, "Cannot list Canaries")
	}
	var canaries []*flagger.Canary
	for i := range list.Items {
		canaries = append(canaries, &list.Items[i])
	}
	return canaries
}
