package autorollout

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/gatelabel"
	"refit.dev/shared/workload"
)

// gatherer reads a snapshot, from the cache or from the API server. The objects in it are not copied from the cache, so
// callers must not modify them.
type gatherer struct {
	reader         client.Reader
	refitNamespace string
	// servesCanaries is false if Refit is installed without the Canary API, and so may not list Canaries.
	servesCanaries bool
}

func (g gatherer) gather(ctx context.Context, namespace string, target refit.TargetReference) (snapshot, error) {
	s, err := g.readRollouts(ctx, namespace, target)
	if err != nil {
		return s, err
	}
	s.workload, err = g.readWorkload(ctx, namespace, target)
	if err != nil {
		return s, err
	}
	if s.workload == nil {
		if s.generated != nil {
			s.hasOrphanedPods, err = g.hasOrphanedPods(ctx, s.generated)
		}
		return s, err
	}
	s.gate, err = g.readGate(ctx, s.workload)
	if err != nil || s.gate == nil {
		return s, err
	}
	s.hasCanary, err = g.hasCanary(ctx, namespace, target)
	return s, err
}

func (g gatherer) readRollouts(ctx context.Context, namespace string, target refit.TargetReference) (snapshot, error) {
	s := snapshot{target: target}
	var rollouts refit.InPlaceRolloutList
	if err := g.reader.List(ctx, &rollouts, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return s, fmt.Errorf("listing InPlaceRollouts: %w", err)
	}
	generatedName := gatelabel.RolloutName(target.Kind, target.Name)
	for i := range rollouts.Items {
		rollout := &rollouts.Items[i]
		switch ref := rollout.Spec.TargetRef; {
		case ref.Kind != target.Kind || ref.Name != target.Name:
			s.nameTaken = s.nameTaken || rollout.Name == generatedName
		case rollout.Name == generatedName && gatelabel.Generated(rollout):
			s.generated = rollout
		default:
			s.userRollouts = append(s.userRollouts, rollout)
		}
	}
	return s, nil
}

// readWorkload returns nil for a workload that does not exist, or is being deleted.
func (g gatherer) readWorkload(
	ctx context.Context,
	namespace string,
	target refit.TargetReference,
) (client.Object, error) {
	object := workload.New(target.Kind)
	key := client.ObjectKey{Namespace: namespace, Name: target.Name}
	err := g.reader.Get(ctx, key, object, client.UnsafeDisableDeepCopy)
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading %s %s: %w", target.Kind, target.Name, err)
	}
	if apierrors.IsNotFound(err) || object.GetDeletionTimestamp() != nil {
		return nil, nil
	}
	return object, nil
}

// readGate returns the Gate that the labels ask for: the one in the workload's namespace, or else the one in Refit's.
// It returns the latter even if it does not exist, so that changes wait for that Gate and do not roll out unjudged.
func (g gatherer) readGate(ctx context.Context, object client.Object) (*refit.GateReference, error) {
	var namespace corev1.Namespace
	if err := g.reader.Get(ctx, client.ObjectKey{Name: object.GetNamespace()}, &namespace); err != nil {
		return nil, fmt.Errorf("reading namespace %s: %w", object.GetNamespace(), err)
	}
	name := gatelabel.GateOf(object, &namespace)
	// Refit's own workloads are never gated, since a hold on them could block the fix for a broken Refit.
	if name == "" || namespace.Name == g.refitNamespace || namespace.DeletionTimestamp != nil {
		return nil, nil
	}
	err := g.reader.Get(ctx, client.ObjectKey{Namespace: namespace.Name, Name: name}, &refit.Gate{})
	if apierrors.IsNotFound(err) {
		return &refit.GateReference{Namespace: g.refitNamespace, Name: name}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading Gate %s: %w", name, err)
	}
	return &refit.GateReference{Name: name}, nil
}

// hasCanary reports whether a workload is a Canary's target. It also looks for the target's primary, which is all that
// Refit can see of a Canary that Flagger serves.
func (g gatherer) hasCanary(ctx context.Context, namespace string, target refit.TargetReference) (bool, error) {
	primary, err := g.readWorkload(
		ctx,
		namespace,
		refit.TargetReference{Kind: target.Kind, Name: target.Name + flagger.PrimarySuffix},
	)
	if err != nil {
		return false, err
	}
	if primary != nil && gatelabel.OwnedByCanary(primary) {
		return true, nil
	}
	if !g.servesCanaries {
		return false, nil
	}
	var canaries flagger.CanaryList
	if err := g.reader.List(ctx, &canaries, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return false, fmt.Errorf("listing Canaries: %w", err)
	}
	return slices.ContainsFunc(canaries.Items, func(canary flagger.Canary) bool {
		return canary.Spec.TargetRef.Kind == target.Kind && canary.Spec.TargetRef.Name == target.Name
	}), nil
}

// hasOrphanedPods reports whether any pod is left that the rollout's workload would adopt if it were created again.
func (g gatherer) hasOrphanedPods(ctx context.Context, rollout *refit.InPlaceRollout) (bool, error) {
	selector, err := labels.Parse(rollout.Annotations[gatelabel.PodSelectorAnnotation])
	if err != nil {
		return false, fmt.Errorf("reading %s of InPlaceRollout %s: %w", gatelabel.PodSelectorAnnotation, rollout.Name, err)
	}
	var pods corev1.PodList
	matching := client.MatchingLabelsSelector{Selector: selector}
	err = g.reader.List(ctx, &pods, client.InNamespace(rollout.Namespace), matching, client.UnsafeDisableDeepCopy)
	if err != nil {
		return false, fmt.Errorf("listing pods: %w", err)
	}
	return slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool {
		// An orphaned Deployment's pods still belong to their ReplicaSet. Those of a StatefulSet or DaemonSet have no
		// controller.
		return workload.Owns(rollout.Spec.TargetRef, &pod) || metav1.GetControllerOfNoCopy(&pod) == nil
	}), nil
}
