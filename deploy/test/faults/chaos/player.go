package chaos

import (
	"context"
	"errors"

	"refit.dev/deploy/test/faults/harness"
	"refit.dev/deploy/test/stack/embedded"
	"refit.dev/deploy/test/stack/lossybus"
	"refit.dev/shared/bus"
)

// Player plays one plan after another. It keeps its stack for as long as nothing goes wrong and the plans
// want the same kind of NATS. The zero value is usable, and the caller must call Close.
type Player struct {
	cluster   *harness.Cluster
	clustered bool
	proxy     *lossybus.Proxy
	stopProxy context.CancelFunc
}

// Play returns broken rules in the error as rules.Violations. Any other error means that the plan could not be played.
func (p *Player) Play(ctx context.Context, plan Plan) (result Result, err error) {
	if p.cluster != nil && p.clustered != plan.Clustered() {
		p.Close()
	}
	if p.cluster == nil {
		err = p.open(ctx, plan.Clustered())
	}
	if err == nil {
		result, err = (&run{Plan: plan, cluster: p.cluster, proxy: p.proxy}).play(ctx)
	}
	if p.cluster == nil {
		return result, err
	}
	if err = errors.Join(err, p.cluster.CheckNoCrashes()); err != nil {
		err = p.cluster.Abandon(ctx, err)
		p.stopProxy()
		p.cluster = nil
	}
	return result, err
}

func (p *Player) open(ctx context.Context, clustered bool) (err error) {
	if p.cluster, err = harness.Open(ctx, "chaos",
		embedded.Options{Prometheus: true, NATSCluster: clustered}); err != nil {
		return err
	}
	var life context.Context
	life, p.stopProxy = context.WithCancel(context.WithoutCancel(ctx))
	p.clustered = clustered
	if p.proxy, err = lossybus.Start(life, p.cluster.NATS().URL()); err != nil {
		return err
	}
	// The injector receives no NATS messages, so it does not need the proxy.
	for _, service := range []bus.Service{bus.SidecarUpgrader, bus.InPlaceUpdater, bus.CanaryAnalyzer} {
		if err := p.cluster.Reconfigure(ctx, service, "--nats-url="+p.proxy.URL()); err != nil {
			return err
		}
	}
	return nil
}

// Close stops the stack, if there is one.
func (p *Player) Close() {
	if p.cluster != nil {
		p.cluster.Close()
		p.stopProxy()
		p.cluster = nil
	}
}
