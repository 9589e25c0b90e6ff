package workload

import (
	"cmp"
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// RolloutOf returns the InPlaceRollout that manages a workload, or nil. If several name the workload, the oldest
// manages it and the others are stalled. The result is not copied from the cache, so callers must not modify it.
func RolloutOf(
	ctx context.Context,
	cache client.Reader,
	namespace string,
	target refit.TargetReference,
	options ...client.ListOption,
) (*refit.InPlaceRollout, error) {
	var rollouts refit.InPlaceRolloutList
	err := cache.List(ctx, &rollouts, append(options, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)...)
	if err != nil {
		return nil, fmt.Errorf("listing InPlaceRollouts: %w", err)
	}
	return Oldest(rollouts.Items, target), nil
}

// Oldest returns the oldest of the rollouts that are for target and are not being deleted, or nil.
func Oldest(rollouts []refit.InPlaceRollout, target refit.TargetReference) *refit.InPlaceRollout {
	var oldest *refit.InPlaceRollout
	for i := range rollouts {
		r := &rollouts[i]
		if r.DeletionTimestamp != nil || r.Spec.TargetRef.Kind != target.Kind || r.Spec.TargetRef.Name != target.Name {
			continue
		}
		if oldest == nil || older(r, oldest) {
			oldest = r
		}
	}
	return oldest
}

// older breaks a tie by name, since creation timestamps are precise only to the second.
func older(a, b *refit.InPlaceRollout) bool {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name)) < 0
}
