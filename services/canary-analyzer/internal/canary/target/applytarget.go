package target

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/canary-analyzer/internal/canary/stages"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/patches"
	"refit.dev/shared/workload"
)

// ApplyTarget lifts the hold in the same write that stops the pods. With two writes, an edit that was held would start
// pods in between.
func (w *workloadPair) ApplyTarget(ctx context.Context, plan stages.Plan) error {
	if !w.hasTarget {
		return nil
	}
	next := w.target.DeepCopyObject().(client.Object)
	// The injector holds every edit of the template of a workload that has this label.
	if plan.HoldTarget {
		next.SetLabels(labels.Merge(next.GetLabels(), labels.Set{refit.ServingLabel: w.Canary.Name}))
	} else if next.GetLabels()[refit.ServingLabel] != "" {
		stopHolding(next)
	}
	switch plan.Target {
	case stages.Stopped:
		stop(next)
	case stages.Running:
		start(next, plan.TargetReplicas)
	}
	if err := w.patch(ctx, w.target.Object, next); err != nil {
		return fmt.Errorf("writing %s: %w", w.target, err)
	}
	return nil
}

// stop removes a workload's pods. A DaemonSet has no replicas, so it gets a node selector that matches no node.
func stop(object client.Object) {
	switch object := object.(type) {
	case *appsv1.Deployment:
		object.Spec.Replicas = new(int32(0))
	case *appsv1.DaemonSet:
		pod := &object.Spec.Template.Spec
		pod.NodeSelector = labels.Merge(pod.NodeSelector, labels.Set{flagger.ParkingLabel: "true"})
	}
}

func start(object client.Object, minReplicas int32) {
	switch object := object.(type) {
	case *appsv1.Deployment:
		scaleUpTo(object, minReplicas)
	case *appsv1.DaemonSet:
		delete(object.Spec.Template.Spec.NodeSelector, flagger.ParkingLabel)
	}
}

// LiftHold ends a deleted Canary's hold on its target. Unlike Read, it works whatever is wrong with either.
func LiftHold(ctx context.Context, access Access) error {
	ref := access.Canary.Spec.TargetRef
	stored := workload.New(ref.Kind)
	if stored == nil {
		return nil
	}
	found, err := access.get(ctx, ref.Name, stored)
	if !found || stored.GetLabels()[refit.ServingLabel] != access.Canary.Name {
		return err
	}
	next := stored.DeepCopyObject().(client.Object)
	stopHolding(next)
	if err := access.Writer.Patch(ctx, next, patches.StrategicIfUnchanged(stored)); err != nil {
		return fmt.Errorf("lifting the hold on %s: %w", ref.Name, err)
	}
	return nil
}

func stopHolding(object client.Object) {
	delete(object.GetLabels(), refit.ServingLabel)
	hold.Lift(object)
}
