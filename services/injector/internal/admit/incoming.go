package admit

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/conditions"
	"refit.dev/shared/patches"
	"refit.dev/shared/rollout"
	"refit.dev/shared/workload"
)

// +kubebuilder:rbac:groups=refit.dev,resources=inplacerollouts/status,verbs=patch
// +kubebuilder:rbac:groups=flagger.app,resources=canaries/status,verbs=patch

func incomingBackoff() wait.Backoff {
	return wait.Backoff{Steps: 20, Duration: 5 * time.Millisecond, Jitter: 4}
}

// recordIncomingChange sets an InPlaceRollout's status to Progressing before the write to its workload returns. A
// change to the workload does not change the rollout's own generation, so `kubectl wait` would otherwise see the Ready
// condition of the previous release, and return at once.
func (h *workloads) recordIncomingChange(ctx context.Context, key client.ObjectKey, target workload.Workload) error {
	err := retry.RetryOnConflict(incomingBackoff(), func() error {
		var stored refit.InPlaceRollout
		if err := h.live.Get(ctx, key, &stored); err != nil {
			return err
		}
		next, now := stored.DeepCopy(), h.clock.Now()
		next.Status.Incoming = &refit.IncomingChange{After: target.GetResourceVersion(), At: metav1.NewTime(now)}
		rollout.SummaryOf(next.Status.RolloutStatus).
			Expecting(target.String()).
			Write(&next.Status.RolloutStatus, next.Status.ObservedGeneration, now)
		return h.writer.Status().Patch(ctx, next, patches.IfUnchanged(&stored))
	})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("noting the change in InPlaceRollout %s: %w", key.Name, err)
	}
	return nil
}

// recordIncomingRelease does the same for a Canary, whose Promoted condition would still be that of the run before.
func (h *workloads) recordIncomingRelease(ctx context.Context, key client.ObjectKey, target workload.Workload) error {
	err := retry.RetryOnConflict(incomingBackoff(), func() error {
		var stored flagger.Canary
		if err := h.live.Get(ctx, key, &stored); err != nil {
			return err
		}
		next, now := stored.DeepCopy(), h.clock.Now()
		next.Status.Incoming = &refit.IncomingChange{After: target.GetResourceVersion(), At: metav1.NewTime(now)}
		conditions.SetOnCanary(
			&next.Status.Conditions,
			next.Status.ObservedGeneration,
			now,
			conditions.ForIncomingRelease()...)
		return h.writer.Status().Patch(ctx, next, patches.IfUnchanged(&stored))
	})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("noting the change in Canary %s: %w", key.Name, err)
	}
	return nil
}
