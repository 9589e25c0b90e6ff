package authority

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"refit.dev/shared/telemetry"
)

const bootstrapRetry = time.Second

// Bootstrap creates the certificate authority if there is none. It runs once on every replica, and not only on the
// leader, to avoid a deadlock when an installation stops using an outside issuer. The old leader then creates no
// authority, and it is not replaced until a new replica is ready, which needs an authority.
type Bootstrap struct{ Keeper Keeper }

// NeedLeaderElection implements manager.LeaderElectionRunnable.
func (Bootstrap) NeedLeaderElection() bool { return false }

// Start implements manager.Runnable.
func (f Bootstrap) Start(ctx context.Context) error {
	// The poll fails only when the service is stopping.
	_ = wait.PollUntilContextCancel(ctx, bootstrapRetry, true, func(ctx context.Context) (bool, error) {
		_, err := f.Keeper.Ensure(ctx)
		if err != nil {
			telemetry.Log(ctx).Info("Waiting for a certificate", "cause", err.Error())
		}
		return err == nil, nil
	})
	return nil
}
