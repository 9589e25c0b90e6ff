package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/canary-analyzer/internal/canary/primary"
	"refit.dev/services/canary-analyzer/internal/canary/services"
	"refit.dev/services/canary-analyzer/internal/canary/stages"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/patches"
	"refit.dev/shared/workload"
)

func (w *workloadPair) ApplyPrimary(ctx context.Context, plan stages.Plan, revisions Revisions) error {
	// Without its target, a Canary can only move traffic.
	if !w.hasTarget {
		return nil
	}
	forPrimary, forCanary, err := plannedRevisions(plan, revisions)
	if err != nil {
		return err
	}
	if err := w.writePrimary(ctx, plan, forPrimary); err != nil {
		return fmt.Errorf("writing the primary: %w", err)
	}

	// When the traffic is handed back, a route may still lead to the primary's Service. That then selects the target's
	// pods too, so that deleting the primary loses no request.
	primarySuffix := flagger.PrimarySuffix
	if plan.Apex == stages.ToTarget {
		primarySuffix = ""
	}
	canary, spec := w.Canary, &w.Canary.Spec.Service
	err = errors.Join(
		w.ensureService(ctx, canary.CanaryService(), "", spec.Canary, forCanary),
		w.ensureService(ctx, canary.PrimaryService(), primarySuffix, spec.Primary, forPrimary),
	)
	if err != nil {
		return err
	}
	switch plan.Apex {
	case stages.ToPrimary:
		return w.ensureService(ctx, canary.ServiceName(), flagger.PrimarySuffix, spec.Apex, forPrimary)
	case stages.ToTarget:
		return w.services().HandBack(ctx, w.identity.MatchLabels(""))
	default:
		return nil
	}
}

// ensureService keeps a Service that selects the primary's pods if suffix is the primary's, and otherwise the target's.
func (w *workloadPair) ensureService(
	ctx context.Context,
	name, suffix string,
	metadata *flagger.Metadata,
	revision primary.Revision,
) error {
	wanted := services.Wanted{Name: name, Metadata: ptr.Deref(metadata, flagger.Metadata{}), Inherited: w.inherited()}
	wanted.Metadata.Labels = labels.Merge(wanted.Metadata.Labels, labels.Set{w.identity.Key: name})
	wanted.Spec.Ports = services.Ports(&w.Canary.Spec.Service, revision.Template)
	wanted.Spec.Selector = w.identity.MatchLabels(suffix)
	if w.inherited() {
		wanted.Spec.Selector = w.identity.Label(suffix)
	}
	return w.services().Ensure(ctx, wanted)
}

func (w *workloadPair) writePrimary(ctx context.Context, plan stages.Plan, revision primary.Revision) error {
	if !w.hasPrimary {
		created := workload.New(w.target.Kind)
		created.SetNamespace(w.Canary.Namespace)
		created.SetName(w.target.GetName() + flagger.PrimarySuffix)
		created.SetOwnerReferences([]metav1.OwnerReference{w.Canary.OwnerReference()})
		// If the primary was deleted, the target is at zero by now. The run has recorded the size that is needed.
		run := w.Canary.Status.Run
		replicas := max(1, int32(w.target.Replicas), cmp.Or(run.Capacity, run.Replicas))
		w.copyTarget(created, plan.PrimaryRevision, revision, replicas)
		return w.Writer.Create(ctx, created)
	}

	next := w.primary.DeepCopyObject().(client.Object)
	if metav1.GetControllerOfNoCopy(next) == nil {
		next.SetOwnerReferences(append(next.GetOwnerReferences(), w.Canary.OwnerReference()))
	}
	if w.primaryRevision != plan.PrimaryRevision {
		w.copyTarget(next, plan.PrimaryRevision, revision, cmp.Or(plan.PrimaryReplicas, int32(w.primary.Replicas)))
	}
	if deployment, ok := next.(*appsv1.Deployment); ok {
		scaleUpTo(deployment, plan.PrimaryMinReplicas)
	}
	return w.patch(ctx, w.primary.Object, next)
}

// copyTarget gives the primary a revision's template, and the rest of the target's spec. A selector is immutable, so
// one that Flagger chose stays.
func (w *workloadPair) copyTarget(into client.Object, revisionName string, revision primary.Revision, replicas int32) {
	copiedLabels := labels.Merge(into.GetLabels(), w.Rules.Included(w.target.GetLabels()))
	into.SetLabels(labels.Merge(copiedLabels, w.identity.Label(flagger.PrimarySuffix)))
	copiedAnnotations := labels.Merge(into.GetAnnotations(), w.Rules.Included(w.target.GetAnnotations()))
	into.SetAnnotations(labels.Merge(copiedAnnotations, labels.Set{refit.RevisionAnnotation: revisionName}))

	template := *w.identity.Template(w.Canary.Name, revision)
	switch into := into.(type) {
	case *appsv1.Deployment:
		selector := cmp.Or(into.Spec.Selector, w.identity.PrimarySelector())
		w.target.Object.(*appsv1.Deployment).Spec.DeepCopyInto(&into.Spec)
		into.Spec.Selector = selector
		into.Spec.Template = template
		into.Spec.Replicas = &replicas
		into.Spec.Paused = false
	case *appsv1.DaemonSet:
		selector := cmp.Or(into.Spec.Selector, w.identity.PrimarySelector())
		w.target.Object.(*appsv1.DaemonSet).Spec.DeepCopyInto(&into.Spec)
		into.Spec.Selector = selector
		into.Spec.Template = template
		into.Spec.UpdateStrategy.Type = appsv1.RollingUpdateDaemonSetStrategyType
	}
}

func scaleUpTo(deployment *appsv1.Deployment, replicas int32) {
	if ptr.Deref(deployment.Spec.Replicas, 1) < replicas {
		deployment.Spec.Replicas = &replicas
	}
}

// patch writes next unless it equals stored, and makes the next Read wait until the cache shows it.
//
// A patch that gets no response is not recorded, and is left for CheckFresh to find. Waiting to learn its outcome
// would also keep an abort from taking the canary's traffic away.
func (w *workloadPair) patch(ctx context.Context, stored, next client.Object) error {
	if equality.Semantic.DeepEqual(stored, next) {
		return nil
	}
	if err := w.Writer.Patch(ctx, next, patches.StrategicIfUnchanged(stored)); err != nil {
		return err
	}
	if next.GetResourceVersion() != stored.GetResourceVersion() {
		w.Writes.RecordUpdate(stored, next, nil)
	}
	return nil
}
