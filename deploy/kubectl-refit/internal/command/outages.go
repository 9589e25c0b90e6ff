package command

import (
	"context"
	"time"

	"refit.dev/deploy/kubectl-refit/internal/rollouts"
)

// checkOutagesEvery is how often --watch reads the services' Leases.
const checkOutagesEvery = 15 * time.Second

// outageWarner warns that Refit or some of its services are not running, once for each outage.
type outageWarner struct {
	cluster   rollouts.Cluster
	nextCheck time.Time
	warned    string
}

// check says nothing if the Leases cannot be read, because the command's own requests report a failing API server.
func (w *outageWarner) check(ctx context.Context, now time.Time) {
	if now.Before(w.nextCheck) {
		return
	}
	w.nextCheck = now.Add(checkOutagesEvery)
	installation, err := w.cluster.Installation(ctx, now)
	if err != nil {
		return
	}
	outage := installation.Outage()
	if outage != "" && outage != w.warned {
		w.cluster.Warn(outage)
	}
	w.warned = outage
}
