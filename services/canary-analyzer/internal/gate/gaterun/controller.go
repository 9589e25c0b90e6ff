// Package gaterun is the controller that judges runs. It keeps a GateRun for each, and sends the rollout its verdicts.
//
// A rollout reports a run's progress about once a second: over NATS (setup.go), or for a Canary within the process
// (canaries.go). Each report is put in the inbox and causes a reconcile, which:
//
//  1. creates the GateRun, if this is the first report;
//  2. loads the Gate, if the run has not started (loadgate.go);
//  3. takes the measurements and tests that have finished in the background (tests.go);
//  4. has package judge decide, and stores its result in the GateRun (verdict.go, status.go);
//  5. sends the verdict, until a report shows that the rollout has stored it.
package gaterun

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	promclient "github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/services/canary-analyzer/internal/background"
	"refit.dev/services/canary-analyzer/internal/gate/judge"
	"refit.dev/services/canary-analyzer/internal/gate/measure"
	"refit.dev/services/canary-analyzer/internal/gate/testrun"
	"refit.dev/services/canary-analyzer/internal/notify"
	"refit.dev/services/canary-analyzer/internal/reference"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/service"
	"refit.dev/shared/telemetry"
)

// staleAfter is how old a report may be and still count as evidence.
const staleAfter = judge.MaxSilence

type controller struct {
	client         client.Client
	bus            *bus.Client
	announcer      service.Announcer
	tracer         trace.Tracer
	clock          clock.Clock
	refitNamespace string
	// keepRuns is how many of a rollout's ended GateRuns are kept.
	keepRuns int

	inbox        inbox
	resolver     reference.Resolver
	measurer     measure.Measurer
	gateTests    background.Jobs[gateTest]
	measurements background.Jobs[[]judge.Measurement]
	testRunner   testrun.Runner
	tests        background.Jobs[judge.TestResult]
	alerts       notify.Outbox
	endedRuns    *promclient.CounterVec
	// healthPaces has a judge.HealthPace for the key of each open run.
	healthPaces sync.Map
}

func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key, now := request.NamespacedName, c.clock.Now()
	latest := c.inbox.get(key, now)
	ctx = telemetry.Resume(ctx, latest.traceParent)

	run, err := c.getOrCreate(ctx, key, latest, now)
	if apierrors.IsNotFound(err) {
		c.inbox.markJudged(key, latest.progress.Sequence)
		c.forgetRun(key)
		c.alerts.Forget(key)
		return reconcile.Result{}, nil
	}
	if err != nil {
		return reconcile.Result{}, fmt.Errorf("opening the GateRun: %w", err)
	}
	if err := c.update(ctx, run, latest, now); err != nil {
		return reconcile.Result{}, err
	}
	c.inbox.markJudged(key, latest.progress.Sequence)
	if run.Status.Phase.Ended() {
		c.forgetRun(key)
	}

	requeueAfter, err := c.deliverAlerts(ctx, run)
	if err != nil {
		return reconcile.Result{}, err
	}
	if run.Status.Phase.Ended() {
		return reconcile.Result{RequeueAfter: requeueAfter}, c.prune(ctx, run)
	}
	// If no other report comes, the GateRun has to say so.
	if untilStale := staleAfter - latest.age(now); untilStale > 0 && (requeueAfter == 0 || untilStale < requeueAfter) {
		requeueAfter = untilStale
	}
	return reconcile.Result{RequeueAfter: requeueAfter}, nil
}

// getOrCreate creates a GateRun only for a new report. The deletion of a GateRun also causes a reconcile, and must not
// bring back the run of a rollout that is gone.
func (c *controller) getOrCreate(
	ctx context.Context,
	key types.NamespacedName,
	latest report,
	now time.Time,
) (*refit.GateRun, error) {
	run := &refit.GateRun{}
	err := c.client.Get(ctx, key, run)
	if !apierrors.IsNotFound(err) || !latest.fresh(now) || latest.judged {
		return run, err
	}
	run = newGateRun(key, latest)
	return run, c.client.Create(ctx, run)
}

// update brings a GateRun's status up to date with the latest report, or with the lack of one.
func (c *controller) update(ctx context.Context, run *refit.GateRun, latest report, now time.Time) error {
	if latest.fresh(now) && run.Spec.Rollout == latest.progress.Rollout {
		// Judging the same report again changes nothing, unless a measurement has finished meanwhile.
		if err := c.judge(ctx, run, latest.progress); err != nil {
			return err
		}
		if run.Status.Verdict == nil {
			return nil
		}
	}
	if run.Status.Phase.Ended() {
		return nil
	}

	runs, err := c.runsOfSameRollout(ctx, run)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(runs, func(other refit.GateRun) bool { return other.Spec.Attempt > run.Spec.Attempt }) {
		return c.saveVerdict(telemetry.Resume(ctx, run.Spec.TraceParent), run, judge.Supersede(run.Status))
	}
	if latest.age(now) >= staleAfter {
		return c.saveStale(ctx, run)
	}
	return nil
}

// forgetRun drops what is kept in memory for judging a run.
func (c *controller) forgetRun(key types.NamespacedName) {
	c.inbox.drop(key)
	c.gateTests.Forget(key)
	c.measurements.Forget(key)
	c.tests.Forget(key)
	c.healthPaces.Delete(key)
}

// runsOfSameRollout lists the GateRuns of run's rollout, itself included.
func (c *controller) runsOfSameRollout(ctx context.Context, run client.Object) ([]refit.GateRun, error) {
	var runs refit.GateRunList
	sameOwner := client.MatchingLabels{refit.OwnerLabel: run.GetLabels()[refit.OwnerLabel]}
	if err := c.client.List(ctx, &runs, client.InNamespace(run.GetNamespace()), sameOwner); err != nil {
		return nil, fmt.Errorf("listing GateRuns: %w", err)
	}
	return runs.Items, nil
}
