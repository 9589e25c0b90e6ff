package story

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/traffic"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/access"
	"refit.dev/deploy/test/stack/promserver"
)

// These must match the manifests in deploy/examples/metrics.
const (
	storeNamespace = "store"
	storeSet       = "store-proxy"
	refitNamespace = "refit-system"
	stableTag      = "2"
	flakyTag       = "3-flaky"
	healthyTag     = "3"
	// firstSoakSeconds is the soak time of the first step, which has one pod.
	firstSoakSeconds = 14
	secondStepPods   = replicas / 2
)

// outageShare is twice the share that the flaky image fails. So no fixed threshold could both reject that image and
// pass a good one during the outage.
const outageShare = 0.1

// MetricsOptions describe the cluster that PlayMetrics runs on.
type MetricsOptions struct {
	// Prometheus scrapes the pods, and is the one that the analyzer asks.
	Prometheus *promserver.Server
	// Traffic says that containers really run, and so need real requests.
	Traffic bool
	// GenerateTraffic sends those requests to a Service's address. The default, traffic.Generate, does so from this
	// process.
	GenerateTraffic func(ctx context.Context, address string) (stop func())
	// Short shows each outcome on one kind of rollout, not on both.
	Short bool
}

// store is the story of Gates that judge by metrics.
type store struct {
	story
	options     MetricsOptions
	stopTraffic func()
}

// PlayMetrics shows a SidecarSet and an InPlaceRollout each reject an image that fails some requests, and promote a
// good image during a dependency's outage. It can run with or without Play before it.
func PlayMetrics(ctx context.Context, cluster access.Cluster, options MetricsOptions, out io.Writer) error {
	if options.GenerateTraffic == nil {
		options.GenerateTraffic = traffic.Generate
	}
	s := &store{story: story{view: newView(out)}, options: options, stopTraffic: func() {}}
	defer func() { s.stopTraffic() }()
	proxy := release{container: sidecar, other: app, change: s.changeProxy, await: s.awaitProxy}
	shop := release{container: app, other: sidecar, change: s.changeShop, await: s.awaitShop}
	with := func(play func(context.Context, release) error, r release) func(context.Context) error {
		return func(ctx context.Context) error { return play(ctx, r) }
	}
	steps := []step{
		{"Prometheus scrapes a store, whose Gates compare errors", s.open},
		{"A sidecar that is Ready but fails 5% of requests is rolled back", with(s.reject, proxy)},
		{"A sound sidecar is promoted, though a shared dependency fails", with(s.promote, proxy)},
		{"An app that is Ready but fails 5% of requests is rolled back", with(s.reject, shop)},
		{"A sound app is promoted, though a shared dependency fails", with(s.promote, shop)},
	}
	if options.Short {
		steps = slices.Delete(steps, 2, 4)
	}
	return s.play(ctx, cluster, storeNamespace, steps)
}

func (s *store) open(ctx context.Context) error {
	if err := s.installSet(ctx, "metrics/1-sidecarset.yaml", storeSet); err != nil {
		return err
	}
	if err := s.apply(ctx, "metrics/2-store.yaml"); err != nil {
		return err
	}
	if _, err := s.awaitShop(ctx, complete(replicas)); err != nil {
		return err
	}
	return s.check(ctx, outcome{"Prometheus sees requests in every container", s.startTraffic(ctx)})
}

func (s *store) reject(ctx context.Context, r release) error {
	if err := r.change(ctx, flakyTag); err != nil {
		return err
	}
	run, history, err := s.settle(ctx, r, rolledBack(replicas))
	if err != nil {
		return err
	}
	step, pods := int32(1), 1
	if s.options.Traffic && run.starved() {
		s.view.note("This machine served too few requests for the first step to tell.")
		step, pods = 2, secondStepPods
	}
	return s.check(
		ctx,
		outcome{fmt.Sprintf("the errors check failed it in step %d, with every pod healthy", step), run.failedIn(step)},
		outcome{
			fmt.Sprintf("%[1]s:%[2]s reached %[4]d of %[5]d pods, and all run %[1]s:%[3]s again",
				r.container, flakyTag, stableTag, pods, replicas),
			errors.Join(history.Reached(r.container, flakyTag, pods), history.AllRun(r.container, stableTag)),
		},
		outcome{
			"no pod was replaced, and no " + r.other + " container restarted",
			errors.Join(history.SamePods(), history.Restarted(r.other, 0)),
		},
	)
}

func (s *store) promote(ctx context.Context, r release) error {
	if err := r.change(ctx, healthyTag); err != nil {
		return err
	}
	s.view.note(fmt.Sprintf("The stock service begins to fail %g%% of every pod's requests.", 100*outageShare))
	if err := s.failStock(ctx, outageShare); err != nil {
		return err
	}
	run, history, err := s.settle(ctx, r, complete(replicas))
	if err != nil {
		return err
	}
	s.view.note("The stock service recovers.")
	if err := s.failStock(ctx, 0); err != nil {
		return err
	}
	return s.check(ctx, append(inPlace(history, r.container, healthyTag, r.other),
		outcome{"the errors check passed it, with the outage in both sides' counts", run.passedDespite(outageShare)},
	)...)
}

// settle waits for the rollout to end, and shows the evidence that it ended on.
func (s *store) settle(ctx context.Context, r release, want user.Want) (judgement, observe.History, error) {
	key, err := r.await(ctx, want)
	if err != nil {
		return judgement{}, observe.History{}, err
	}
	run, err := readJudgement(ctx, s.user, key)
	if err != nil {
		return judgement{}, observe.History{}, err
	}
	s.view.status("GateRun "+key.Name, run.check.Message)
	history, err := s.historyOnceUp(ctx)
	return run, history, err
}
