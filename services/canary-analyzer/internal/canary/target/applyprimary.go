package target

import (
	"cmp"
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/canary-analyzer/internal/canary/derived"
	"refit.dev/services/canary-analyzer/internal/canary/primary"
	"refit.dev/services/canary-analyzer/internal/canary/stages"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/canarytarget"
	"refit.dev/shared/patches"
	"refit.dev/shared/workload"
)

func (w *workloadPair) ApplyPrimary(
	ctx context.Context,
	plan stages.Plan,
	revisions Revisions,
	choices ServiceChoices,
) error {
	// Without its target, a Canary can only move traffic.
	if !w.hasTarget {
		return nil
	}
	found, err := w.plannedRevisions(plan, revisions)
	if err != nil {
		return err
	}
	if err := w.writePrimary(ctx, plan, found.primary); err != nil {
		return fmt.Errorf("writing the primary: %w", err)
	}
	if plan.LeaveServices {
		return nil
	}
	return w.applyServices(ctx, plan, found, choices)
}

func (w *workloadPair) writePrimary(ctx context.Context, plan stages.Plan, revision primary.Revision) error {
	if !w.hasPrimary {
		created := workload.New(w.target.Kind)
		created.SetNamespace(w.Canary.Namespace)
		created.SetName(w.target.GetName() + flagger.PrimarySuffix)
		created.SetOwnerReferences([]metav1.OwnerReference{w.Canary.OwnerReference()})
		w.setRevision(created, plan.PrimaryRevision, revision)
		// If the primary was deleted, the target is at zero by now. The run has recorded the size that is needed.
		run := w.Canary.Status.Run
		w.followTarget(created, max(1, int32(w.target.Replicas), cmp.Or(run.Capacity, run.Replicas)))
		resize(created, plan)
		return w.Writer.Create(ctx, created)
	}

	next := w.primary.DeepCopyObject().(client.Object)
	if metav1.GetControllerOfNoCopy(next) == nil {
		next.SetOwnerReferences(append(next.GetOwnerReferences(), w.Canary.OwnerReference()))
	}
	if w.primaryRevision != plan.PrimaryRevision {
		w.setRevision(next, plan.PrimaryRevision, revision)
	}
	// A primary that Flagger made stays as it is until its first promotion.
	if recordedRevision(next) != "" {
		w.followTarget(next, int32(w.primary.Replicas))
	}
	resize(next, plan)
	return w.patch(ctx, w.primary.Object, next)
}

// setRevision gives the primary a revision's template.
func (w *workloadPair) setRevision(into client.Object, name string, revision primary.Revision) {
	into.SetAnnotations(labels.Merge(into.GetAnnotations(), labels.Set{refit.RevisionAnnotation: name}))
	*workload.Of(into).Template = *w.identity.Template(w.Canary.Name, revision)
}

// followTarget gives the primary the parts of the target that restart no pod: its labels, its annotations, and its spec
// but for the template, the selector and the size.
func (w *workloadPair) followTarget(into client.Object, replicas int32) {
	derived.SetMetadata(into, flagger.Metadata{
		Labels:      labels.Merge(w.Rules.Included(w.target.GetLabels()), w.identity.Label(flagger.PrimarySuffix)),
		Annotations: w.Rules.Included(w.target.GetAnnotations()),
	})
	template := *workload.Of(into).Template
	switch into := into.(type) {
	case *appsv1.Deployment:
		w.target.Object.(*appsv1.Deployment).Spec.DeepCopyInto(&into.Spec)
		into.Spec.Selector = w.identity.Primary
		into.Spec.Template = template
		into.Spec.Replicas = &replicas
		into.Spec.Paused = false
	case *appsv1.DaemonSet:
		w.target.Object.(*appsv1.DaemonSet).Spec.DeepCopyInto(&into.Spec)
		into.Spec.Selector = w.identity.Primary
		into.Spec.Template = template
		into.Spec.UpdateStrategy.Type = appsv1.RollingUpdateDaemonSetStrategyType
	}
}

// resize gives the primary the size that the plan asks for, and records which request of the user's that was.
func resize(object client.Object, plan stages.Plan) {
	deployment, isDeployment := object.(*appsv1.Deployment)
	if !isDeployment {
		return
	}
	if plan.PrimaryReplicas > 0 {
		deployment.Spec.Replicas = &plan.PrimaryReplicas
	}
	if plan.PrimaryReplicas > 0 || plan.AskedReplicas == 0 {
		setAskedReplicas(deployment, plan.PrimaryReplicas)
	}
	scaleUpTo(deployment, plan.PrimaryMinReplicas)
}

func setAskedReplicas(object client.Object, replicas int32) {
	var text string
	if replicas > 0 {
		text = fmt.Sprint(replicas)
	}
	setAnnotation(object, canarytarget.ReplicasAnnotation, text)
}

// setAnnotation removes the annotation if value is empty.
func setAnnotation(object client.Object, key, value string) {
	delete(object.GetAnnotations(), key)
	if value != "" {
		object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{key: value}))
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
