package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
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
	"refit.dev/shared/workload"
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
		if err := errors.Join(c.running.Watch(events), c.managerRemoval.Watch(kind, object)); err != nil {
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

// canariesAffectedBy finds the Canaries to which a change of an object may matter.
func (c *controller) canariesAffectedBy(ctx context.Context, object client.Object) []reconcile.Request {
	namespace, name := object.GetNamespace(), object.GetName()
	switch object.(type) {
	case *appsv1.Deployment, *appsv1.DaemonSet:
		ifPrimary := strings.TrimSuffix(name, flagger.PrimarySuffix)
		return requestsFor(c.canariesWith(ctx, namespace, targetKey(name), targetKey(ifPrimary)))
	}
	// What one Canary has made matters to another only if that one is stalled for want of its name.
	if owner := workload.OwningCanary(object); owner != "" {
		ofOwner := reconcile.Request{NamespacedName: client.ObjectKey{Namespace: namespace, Name: owner}}
		return append(c.stalledCanaries(ctx, object), ofOwner)
	}
	return requestsFor(c.listCanaries(ctx, client.InNamespace(namespace)))
}

// stalledCanaries finds the Canaries that the deletion or edit of an object in their namespace could unblock.
func (c *controller) stalledCanaries(ctx context.Context, object client.Object) []reconcile.Request {
	return requestsFor(c.canariesWith(ctx, object.GetNamespace(), stalledKey))
}

// rivalsOf finds the Canaries that have the same target or Service as another, and may be waiting for it to go.
func (c *controller) rivalsOf(ctx context.Context, object client.Object) []reconcile.Request {
	canary, _ := object.(*flagger.Canary)
	return requestsFor(c.rivals(ctx, canary))
}

// rivals lists the Canaries whose target or Service has the same name as this one's, itself included.
func (c *controller) rivals(ctx context.Context, canary *flagger.Canary) []*flagger.Canary {
	return c.canariesWith(ctx, canary.Namespace, targetKey(canary.Spec.TargetRef.Name), serviceKey(canary.ServiceName()))
}

func (c *controller) everyCanary(ctx context.Context, _ client.Object) []reconcile.Request {
	return requestsFor(c.listCanaries(ctx))
}

func requestsFor(canaries []*flagger.Canary) []reconcile.Request {
	requests := make([]reconcile.Request, len(canaries))
	for i, canary := range canaries {
		requests[i].NamespacedName = client.ObjectKeyFromObject(canary)
	}
	return requests
}
