package update

import (
	"context"
	"errors"

	"refit.dev/services/inplace-updater/internal/target"
	"refit.dev/shared/rollout"
	"refit.dev/shared/workload"
)

// take carries out the step that follows a decision.
func (c *controller) take(ctx context.Context, s snapshot, decision rollout.Decision, controls target.Controls) error {
	w := s.workload.Workload
	switch s.next(decision) {
	case steer:
		return errors.Join(controls.Steer(ctx, s.orders(decision)), dropRejected(ctx, s, controls))
	case adopt:
		return errors.Join(c.relabel(ctx, s), controls.Adopt(ctx))
	case release:
		if err := errors.Join(c.relabel(ctx, s), dropRejected(ctx, s, controls)); err != nil {
			return err
		}
		return c.writer.Release(ctx, w)
	case abandon:
		if err := c.abandon(ctx, s, decision, controls); err != nil {
			return err
		}
		return c.letRolloutGo(ctx, s)
	case disown:
		if err := errors.Join(controls.Tidy(ctx), c.writer.Disown(ctx, w)); err != nil {
			return err
		}
		return c.letRolloutGo(ctx, s)
	default:
		return errors.Join(controls.Tidy(ctx), dropRejected(ctx, s, controls))
	}
}

// dropRejected takes out of the workload's own history each rejected template that its spec has left behind.
// Otherwise `kubectl rollout undo` after a fix would go to that template, and not to the one that served before.
func dropRejected(ctx context.Context, s snapshot, controls target.Controls) error {
	var failure error
	for _, name := range s.rollout.Status.RejectedRevisions {
		if template := s.template(name); template != nil && name != s.desired && name != s.stable() {
			failure = errors.Join(failure, controls.DropFromHistory(ctx, template))
		}
	}
	return failure
}

// abandon hands a held workload to the rollout that waits for it, if one does, whose Gate then judges its template.
func (c *controller) abandon(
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
		return c.writer.Claim(ctx, w, successor.Name)
	default:
		return controls.Abandon(ctx, s.orders(decision))
	}
}

// letRolloutGo ends a deleted rollout. Its copies of ConfigMaps would otherwise last as long as the workload.
func (c *controller) letRolloutGo(ctx context.Context, s snapshot) error {
	if err := c.keeper(s).Prune(ctx, s.pods()); err != nil {
		return err
	}
	return c.driver.SetFinalizer(ctx, s.rollout, false)
}

// relabel puts right the pods whose labels would mislead the workload's controller.
func (c *controller) relabel(ctx context.Context, s snapshot) error {
	var failure error
	labels := s.workload.Labels(s.workload.Template)
	for _, pod := range s.mislabelled(labels) {
		failure = errors.Join(failure, c.writer.Relabel(ctx, pod, labels))
	}
	return failure
}
