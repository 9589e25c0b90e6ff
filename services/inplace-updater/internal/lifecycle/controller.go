package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/patches"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/telemetry"
)

// writers is how many pods of one workload are written at once.
const writers = 16

type controller struct {
	client client.Client
	live   client.Reader
	clock  clock.Clock
}

// Reconcile moves one workload's pods through their lifecycle states. It also cleans up after a workload or a rollout
// that no longer exists.
func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	s, err := c.gather(ctx, request.Namespace, targetOf(request.Name))
	if err != nil {
		return reconcile.Result{}, err
	}
	actions, requeueAfter := s.decide()
	failures := make([]error, len(actions))
	workqueue.ParallelizeUntil(ctx, writers, len(actions), func(i int) {
		err := c.apply(ctx, actions[i], s.now)
		// A pod that has changed or is gone triggers another reconcile.
		if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			failures[i] = fmt.Errorf("moving pod %s through its lifecycle: %w", actions[i].pod.Name, err)
		}
	})
	if err := errors.Join(failures...); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: requeueAfter}, nil
}

func (c *controller) apply(ctx context.Context, next podAction, now time.Time) error {
	pod := next.pod.DeepCopy()
	// Delete the pod here, and do not wait for the workload's controller to retry, since it may pick another pod next
	// time.
	if next.remove {
		err := c.client.Delete(ctx, pod, client.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion})
		if err == nil {
			telemetry.Log(ctx).Info("Deleted a pod that its preDelete hook no longer blocks", "pod", pod.Name)
		}
		return err
	}
	if next.state != podupdate.StateOf(pod) {
		state, timestamp := next.state.Metadata(now)
		pod.Labels = labels.Merge(pod.Labels, state)
		pod.Annotations = labels.Merge(pod.Annotations, timestamp)
	}
	delete(pod.Labels, refit.PreDeleteLabel)
	if next.label != "" {
		pod.Labels = labels.Merge(pod.Labels, labels.Set{refit.PreDeleteLabel: next.label})
	}
	if next.dropRequest {
		delete(pod.Annotations, refit.DeletionAskedAnnotation)
	}
	return c.client.Patch(ctx, pod, patches.IfUnchanged(next.pod))
}
