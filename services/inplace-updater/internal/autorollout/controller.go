package autorollout

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/shared/patches"
	"refit.dev/shared/service"
	"refit.dev/shared/telemetry"
)

type controller struct {
	writer       client.Writer
	cached, live gatherer
	recorder     events.EventRecorder
}

func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	target := targetOf(request)
	s, err := c.cached.gather(ctx, request.Namespace, target)
	if err != nil {
		return reconcile.Result{}, err
	}
	next := decide(s)
	if next.verb == update || next.verb == remove {
		// Each kind has its own cache. A stale one could make this controller delete a rollout that records a
		// rejection, or give it an owner that is being deleted. So decide again from the API server first.
		s, err = c.live.gather(ctx, request.Namespace, target)
		if err != nil {
			return reconcile.Result{}, err
		}
		next = decide(s)
		if next.verb == keep {
			return reconcile.Result{}, service.ErrStale
		}
	}
	if next.verb == keep {
		return reconcile.Result{}, nil
	}
	if err := c.act(ctx, s, next); err != nil {
		return reconcile.Result{}, fmt.Errorf("generating InPlaceRollout %s: %w", next.rollout.Name, err)
	}
	telemetry.Log(ctx).
		Info("Wrote a generated InPlaceRollout", "rollout", next.rollout.Name, "verb", next.verb, "reason", next.reason)
	return reconcile.Result{}, nil
}

func (c *controller) act(ctx context.Context, s snapshot, next decision) error {
	switch next.verb {
	case update:
		return c.writer.Patch(ctx, next.rollout, patches.IfUnchanged(s.generated))
	case remove:
		return c.writer.Delete(
			ctx,
			next.rollout,
			client.Preconditions{UID: &next.rollout.UID, ResourceVersion: &next.rollout.ResourceVersion},
		)
	case report:
		c.warn(s.workload, next.reason)
		return errors.New(next.reason)
	default:
		err := c.writer.Create(ctx, next.rollout)
		if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
			c.warn(s.workload, err.Error())
		}
		return err
	}
}

// warn puts an Event on the workload, since there is no rollout whose status could say what is wrong.
func (c *controller) warn(workload client.Object, cause string) {
	c.recorder.Eventf(workload, nil, corev1.EventTypeWarning, "RolloutNotGenerated", "Generate",
		"A label asks for a Gate, but Refit cannot create the InPlaceRollout: %.900s", cause)
}
