package upgrade

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/sidecar-upgrader/internal/fleet"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout"
)

const (
	conditionWorkers = 8
	// conditionsPerReconcile keeps the writes to a large fleet from delaying a verdict. Their watch events trigger the
	// next reconcile, which writes more.
	conditionsPerReconcile = 200
)

// markUpgradable writes OpenKruise's SidecarSetUpgradable condition to the pods on which it has changed.
func (c *controller) markUpgradable(
	ctx context.Context,
	set string,
	infos []rollout.PodInfo,
	needRecreation map[types.UID]bool,
) error {
	var writes errgroup.Group
	writes.SetLimit(conditionWorkers)
	left := conditionsPerReconcile
	for _, info := range infos {
		pod := info.Pod
		condition := fleet.Upgradable(pod, set, !needRecreation[pod.UID], c.clock.Now())
		if condition == nil {
			continue
		}
		writes.Go(func() error {
			err := podupdate.SetCondition(ctx, c.client, pod, *condition)
			if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
				return fmt.Errorf("marking pod %s: %w", client.ObjectKeyFromObject(pod), err)
			}
			return nil
		})
		left--
		if left == 0 {
			break
		}
	}
	err := writes.Wait()
	// The pods that still need the write may be idle, and so would not be read again.
	if left == 0 || err != nil {
		c.driver.AllPodsChanged(types.NamespacedName{Name: set})
	}
	return err
}
