package workloads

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

	"refit.dev/services/canary-analyzer/internal/canary/frozen"
	"refit.dev/services/canary-analyzer/internal/canary/stages"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/patches"
	"refit.dev/shared/workload"
)

func (w *workloads) writePrimary(ctx context.Context, plan stages.Plan, from frozen.Revision) error {
	if !w.hasPrimary {
		created := workload.New(w.target.Kind)
		created.SetNamespace(w.Canary.Namespace)
		created.SetName(w.target.GetName() + flagger.PrimarySuffix)
		// Until the first run, only the size that the target had says what a lost primary's was.
		run := w.Canary.Status.Run
		w.copyTarget(created, plan.Primary, from, max(1, int32(w.target.Replicas), cmp.Or(run.Capacity, run.Replicas)))
		return w.Writer.Create(ctx, created)
	}
	return w.write(ctx, w.made.Object, func(next client.Object) {
		if metav1.GetControllerOfNoCopy(next) == nil {
			next.SetOwnerReferences(append(next.GetOwnerReferences(), w.Canary.OwnerReference()))
		}
		if revisionOf(w.made, w.stable) != plan.Primary {
			w.copyTarget(next, plan.Primary, from, cmp.Or(plan.PrimaryReplicas, int32(w.made.Replicas)))
		}
		if deployment, ok := next.(*appsv1.Deployment); ok && ptr.Deref(deployment.Spec.Replicas, 1) < plan.Floor {
			deployment.Spec.Replicas = &plan.Floor
		}
	})
}

// copyTarget gives a primary a revision, and the rest of the target's spec. A selector cannot change, so one
// that Flagger chose stays.
func (w *workloads) copyTarget(made client.Object, name string, from frozen.Revision, replicas int32) {
	if metav1.GetControllerOfNoCopy(made) == nil {
		made.SetOwnerReferences([]metav1.OwnerReference{w.Canary.OwnerReference()})
	}
	made.SetLabels(
		labels.Merge(
			labels.Merge(made.GetLabels(), w.Rules.Included(w.target.GetLabels())),
			w.identity.Labels(flagger.PrimarySuffix, true),
		),
	)
	made.SetAnnotations(
		labels.Merge(
			labels.Merge(made.GetAnnotations(), w.Rules.Included(w.target.GetAnnotations())),
			labels.Set{refit.RevisionAnnotation: name},
		),
	)
	template := *w.identity.Template(w.Canary.Name, from)
	switch target := w.target.Object.(type) {
	case *appsv1.Deployment:
		if deployment, ok := made.(*appsv1.Deployment); ok {
			selector := cmp.Or(deployment.Spec.Selector, w.identity.PrimarySelector())
			target.Spec.DeepCopyInto(&deployment.Spec)
			deployment.Spec.Selector, deployment.Spec.Template, deployment.Spec.Replicas, deployment.Spec.Paused = selector, template, &replicas, false
		}
	case *appsv1.DaemonSet:
		if set, ok := made.(*appsv1.DaemonSet); ok {
			selector := cmp.Or(set.Spec.Selector, w.identity.PrimarySelector())
			target.Spec.DeepCopyInto(&set.Spec)
			set.Spec.Selector, set.Spec.Template, set.Spec.UpdateStrategy.Type = selector, template, appsv1.RollingUpdateDaemonSetStrategyType
		}
	}
}

// Size ends a hold in the same write that stops the pods, so that the held change starts none.
func (w *workloads) Size(ctx context.Context, plan stages.Plan) error {
	if !w.hasTarget {
		return nil
	}
	err := w.write(ctx, w.target.Object, func(next client.Object) {
		if plan.Guard {
			next.SetLabels(labels.Merge(next.GetLabels(), labels.Set{refit.ServingLabel: w.Canary.Name}))
		} else if next.GetLabels()[refit.ServingLabel] != "" {
			unguard(next)
		}
		switch object := next.(type) {
		case *appsv1.Deployment:
			if plan.Target == stages.Stopped {
				object.Spec.Replicas = new(int32(0))
			} else if plan.Target == stages.Running && ptr.Deref(object.Spec.Replicas, 1) < plan.TargetReplicas {
				object.Spec.Replicas = &plan.TargetReplicas
			}
		case *appsv1.DaemonSet:
			if pod := &object.Spec.Template.Spec; plan.Target == stages.Stopped {
				pod.NodeSelector = labels.Merge(pod.NodeSelector, labels.Set{flagger.ParkingLabel: "true"})
			} else if plan.Target == stages.Running {
				delete(pod.NodeSelector, flagger.ParkingLabel)
			}
		}
	})
	if err != nil {
		return fmt.Errorf("writing %s: %w", w.target, err)
	}
	return nil
}

// Release ends a Canary's hold on its target. Unlike Read, it works whatever is wrong with either.
func Release(ctx context.Context, access Access) error {
	target := workload.New(access.Canary.Spec.TargetRef.Kind)
	if target == nil {
		return nil
	}
	found, err := access.get(ctx, access.Canary.Spec.TargetRef.Name, target)
	if !found || target.GetLabels()[refit.ServingLabel] != access.Canary.Name {
		return err
	}
	if err := access.patch(ctx, target, unguard); err != nil {
		return fmt.Errorf("ending the hold on %s: %w", target.GetName(), err)
	}
	return nil
}

func unguard(target client.Object) {
	delete(target.GetLabels(), refit.ServingLabel)
	hold.Lift(target)
}

func (a Access) patch(ctx context.Context, stored client.Object, edit func(client.Object)) error {
	next, ok := stored.DeepCopyObject().(client.Object)
	if !ok {
		return fmt.Errorf("the copy of %s is not an object", stored.GetName())
	}
	edit(next)
	if equality.Semantic.DeepEqual(stored, next) {
		return nil
	}
	return a.Writer.Patch(ctx, next, patches.StrategicIfUnchanged(stored))
}

// write is a patch that the next Read waits to see. A patch that gets no answer is left for Confirm to find, since
// waiting to learn its outcome would also keep an abort from taking traffic back.
func (w *workloads) write(ctx context.Context, stored client.Object, edit func(client.Object)) error {
	result := stored
	err := w.patch(ctx, stored, func(next client.Object) {
		edit(next)
		result = next
	})
	if err == nil && result.GetResourceVersion() != stored.GetResourceVersion() {
		w.Writes.RecordUpdate(stored, result, nil)
	}
	return err
}
