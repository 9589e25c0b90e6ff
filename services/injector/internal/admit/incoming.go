package admit

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/patches"
	"refit.dev/shared/rollout"
	"refit.dev/shared/workload"
)

// +kubebuilder:rbac:groups=refit.dev,resources=inplacerollouts/status,verbs=patch

// recordIncomingChange tells a rollout's status of new work on its workload before that write returns.
// A change to the workload leaves the rollout's own generation as it is, so `kubectl wait` would
// otherwise find it still ready from the change before.
func (h *workloads) recordIncomingChange(ctx context.Context, key client.ObjectKey, target workload.Workload) error {
	err := retry.RetryOnConflict(wait.Backoff{Steps: 20, Duration: 5 * time.Millisecond, Jitter: 4}, func() error {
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
