package authority

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"refit.dev/shared/telemetry"
)

const bootstrapRetry = time.Second

// Bootstrap makes sure, once, that there is an authority. Renewals are the leader's, but a leader that serves
// an issued certificate makes none, and stays until a replica that needs one is ready.
type Bootstrap struct{ Keeper Keeper }

// NeedLeaderElection implements manager.LeaderElectionRunnable.
func (Bootstrap) NeedLeaderElection() bool { return false }

// Start implements manager.Runnable.
func (f Bootstrap) Start(ctx context.Context) error {
	// The only error is that the service is stopping.
	_ = wait.PollUntilContextCancel(ctx, bootstrapRetry, true, func(ctx context.Context) (bool, error) {
		_, err := f.Keeper.Ensure(ctx)
		if err != nil {
			telemetry.Log(ctx).Info("Waiting for a certificate", "cause", err.Error())
		}
		return err == nil, nil
	})
	return nil
}
