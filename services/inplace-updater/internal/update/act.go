package update

import (
	"context"
	"errors"

	"refit.dev/services/inplace-updater/internal/target"
	"refit.dev/shared/rollout"
	"refit.dev/shared/workload"
)

// act carries out the action that follows the engine's decision.
func (c *controller) act(ctx context.Context, s snapshot, decision rollout.Decision, controls target.Controls) error {
	w := s.workload.Workload
	switch s.next(decision) {
	case applyPlan:
		return errors.Join(controls.Apply(ctx, s.plan(decision)), dropRejected(ctx, s, controls))
	case finish:
		return errors.Join(c.relabel(ctx, s), controls.Finish(ctx))
	case liftHold:
		if err := errors.Join(c.relabel(ctx, s), dropRejected(ctx, s, controls)); err != nil {
			return err
		}
		return c.writer.LiftHold(ctx, w)
	case keepOffPods:
		if err := c.handOverHeld(ctx, s, decision, controls); err != nil {
			return err
		}
		return c.finalize(ctx, s)
	case handBack:
		if err := errors.Join(controls.RemoveHoldMarks(ctx), c.writer.RemoveManagedLabel(ctx, w)); err != nil {
			return err
		}
		return c.finalize(ctx, s)
	default:
		return errors.Join(controls.RemoveHoldMarks(ctx), dropRejected(ctx, s, controls))
	}
}

// dropRejected removes from the workload's own history each rejected template that the workload no longer has.
// Otherwise `kubectl rollout undo` after a fix would return to the rejected template, and not to the one that served
// before.
func dropRejected(ctx context.Context, s snapshot, controls target.Controls) error {
	var failure error
	for _, name := range s.rollout.Status.RejectedRevisions {
		if template := s.template(name); template != nil && name != s.desired && name != s.stable() {
			failure = errors.Join(failure, controls.DropFromHistory(ctx, template))
		}
	}
	return failure
}

// handOverHeld gives up a workload that has to stay held. If another rollout is waiting for the workload, that
// rollout's Gate judges the template next.
func (c *controller) handOverHeld(
	ctx context.Context,
	s snapshot,
	decision rollout.Decision,
	controls target.Controls,
) error {
	w := s.workload.Workload
	successor, err := workload.RolloutOf(ctx, c.live, w.GetNamespace(), w.Reference())
	switch {
	case err != nil:
		return err
	case successor != nil && w.Kind == workload.Deployment:
		return c.writer.SetManagedLabel(ctx, w, successor.Name)
	default:
		return controls.KeepTemplateOffPods(ctx, s.plan(decision))
	}
}

// finalize removes the finalizer of a deleted rollout. It first deletes the ConfigMap copies that no pod reads, which
// would otherwise last as long as the workload.
func (c *controller) finalize(ctx context.Context, s snapshot) error {
	if err := c.keeper(s).Prune(ctx, s.pods()); err != nil {
		return err
	}
	return c.driver.SetFinalizer(ctx, s.rollout, false)
}

// relabel corrects the revision labels of the mislabelled pods.
func (c *controller) relabel(ctx context.Context, s snapshot) error {
	var failure error
	labels := s.workload.Labels(s.workload.Template)
	for _, pod := range s.mislabelled(labels) {
		failure = errors.Join(failure, c.writer.Relabel(ctx, pod, labels))
	}
	return failure
}
