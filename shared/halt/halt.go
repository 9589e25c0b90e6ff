// Package halt tells whether a rollout has been told to stand still, by itself or along with all others.
// Both are annotations, which a tool that syncs specs leaves alone.
package halt

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Of returns a sentence on why a rollout may not advance, or "". One that is being deleted has to finish.
func Of(ctx context.Context, cache client.Reader, refitNamespace string, rollout client.Object) (string, error) {
	var home corev1.Namespace
	if err := cache.Get(ctx, client.ObjectKey{Name: refitNamespace}, &home); err != nil {
		return "", fmt.Errorf("finding out whether rollouts are frozen: %w", err)
	}
	switch reason, frozen := home.Annotations[refit.FrozenAnnotation]; {
	case rollout.GetDeletionTimestamp() != nil:
		return "", nil
	case frozen:
		return fmt.Sprintf("Every rollout is frozen: %.200q.", reason), nil
	case rollout.GetAnnotations()[refit.PausedAnnotation] == "true":
		return "The rollout is paused by " + refit.PausedAnnotation + ".", nil
	default:
		return "", nil
	}
}

// Changed lets through the events of namespaces that can freeze or thaw.
func Changed(refitNamespace string) predicate.Predicate {
	home := predicate.NewPredicateFuncs(
		func(namespace client.Object) bool { return namespace.GetName() == refitNamespace },
	)
	return predicate.And[client.Object](home, predicate.AnnotationChangedPredicate{})
}
