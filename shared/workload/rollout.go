package workload

import (
	"cmp"
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// RolloutOf returns the rollout whose hooks apply to a workload's pods, or nil. Of several that is the
// oldest, since a second one is stalled. It belongs to the cache, so nothing may change it.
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
		if oldest == nil ||
			cmp.Or(r.CreationTimestamp.Compare(oldest.CreationTimestamp.Time), cmp.Compare(r.Name, oldest.Name)) < 0 {
			oldest = r
		}
	}
	return oldest
}
