package gaterun

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// prune deletes the oldest ended GateRuns of run's rollout.
func (c *controller) prune(ctx context.Context, run *refit.GateRun) error {
	runs, err := c.runsOfSameRollout(ctx, run)
	if err != nil {
		return err
	}
	for _, old := range expired(runs, c.keepRuns) {
		if err := c.client.Delete(ctx, &old, client.Preconditions{UID: &old.UID}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("pruning GateRun %s: %w", old.Name, err)
		}
	}
	return nil
}

// expired returns the ended runs beyond the newest keep. It spares one that still has alerts to deliver.
func expired(runs []refit.GateRun, keep int) []refit.GateRun {
	ended := slices.DeleteFunc(runs, func(run refit.GateRun) bool { return !run.Status.Phase.Ended() })
	slices.SortFunc(ended, func(a, b refit.GateRun) int { return cmp.Compare(b.Spec.Attempt, a.Spec.Attempt) })
	oldest := ended[min(keep, len(ended)):]
	return slices.DeleteFunc(oldest, func(run refit.GateRun) bool { return len(run.Status.Notices) > 0 })
}
