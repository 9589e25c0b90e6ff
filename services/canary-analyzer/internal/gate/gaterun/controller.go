// Package gaterun keeps a GateRun for each run that a rollout reports, and sends it its verdicts.
package gaterun

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/services/canary-analyzer/internal/background"
	"refit.dev/services/canary-analyzer/internal/gate/judge"
	"refit.dev/services/canary-analyzer/internal/metrics/measure"
	"refit.dev/services/canary-analyzer/internal/notify"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/service"
	"refit.dev/shared/telemetry"
)

// staleAfter is how old progress may be and still count as evidence.
const staleAfter = 15 * time.Second

type controller struct {
	client    client.Client
	bus       *bus.Client
	announcer service.Announcer
	tracer    trace.Tracer
	clock     clock.Clock
	namespace string
	// keep is how many of a rollout's ended runs are kept.
	keep      int
	local     <-chan bus.Progress
	measurer  measure.Measurer
	vetting   background.Jobs[vetted]
	measuring background.Jobs[[]judge.Measurement]
	outbox    notify.Outbox
	inbox     inbox
	ended     *prometheus.CounterVec
}

func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	now := c.clock.Now()
	latest := c.inbox.get(request.NamespacedName, now)
	silence := now.Sub(latest.heardAt)
	fresh := latest.progress.Sequence != 0 && silence < staleAfter
	ctx = telemetry.Resume(ctx, latest.traceParent)

	run := &refit.GateRun{}
	err := c.client.Get(ctx, request.NamespacedName, run)
	if apierrors.IsNotFound(err) && fresh && !latest.judged {
		run = newRun(request.NamespacedName, latest)
		err = c.client.Create(ctx, run)
	}
	gone := apierrors.IsNotFound(err)
	switch {
	case gone:
	case err != nil:
		return reconcile.Result{}, fmt.Errorf("opening the GateRun: %w", err)
	case fresh && run.Spec.Rollout == latest.progress.Rollout:
		// Judging the same progress again changes nothing, unless a measurement has come in.
		if err = c.judge(ctx, run, latest.progress); err == nil && !run.Status.Phase.Ended() && run.Status.Verdict != nil {
			err = c.wait(ctx, run, false)
		}
	case !run.Status.Phase.Ended():
		err = c.wait(ctx, run, silence >= staleAfter)
	}
	if err != nil && !gone {
		return reconcile.Result{}, err
	}

	c.inbox.markJudged(request.NamespacedName, latest.progress.Sequence)
	if gone || run.Status.Phase.Ended() {
		c.inbox.drop(request.NamespacedName)
		c.vetting.Forget(request.NamespacedName)
		c.measuring.Forget(request.NamespacedName)
	}
	if gone {
		c.outbox.Forget(request.NamespacedName)
		return reconcile.Result{}, nil
	}
	again, err := c.deliver(ctx, run)
	switch {
	case err != nil:
		return reconcile.Result{}, err
	case run.Status.Phase.Ended():
		return reconcile.Result{RequeueAfter: again}, c.prune(ctx, run)
	case again == 0 || (silence < staleAfter && staleAfter-silence < again):
		again = max(0, staleAfter-silence)
	}
	return reconcile.Result{RequeueAfter: again}, nil
}

// judge stores the verdict before it sends it, and sends it for as long as the rollout lacks it.
func (c *controller) judge(ctx context.Context, run *refit.GateRun, progress bus.Progress) (err error) {
	// The run starts over, as it does when its GateRun is deleted.
	if !judge.Sound(run.Status) {
		if err := c.write(ctx, run, refit.GateRunStatus{Notices: run.Status.Notices}); err != nil {
			return err
		}
	}
	policy, known, err := c.policy(ctx, run, progress)
	if err != nil || !known {
		return err
	}
	measurements, measured := c.measure(ctx, run, progress)
	status := judge.Next(run.Status, policy, progress, measurements...)
	if !judge.SameVerdict(run.Status.Verdict, status.Verdict) {
		var span trace.Span
		ctx, span = c.tracer.Start(
			ctx,
			"judge: "+string(status.Verdict.Action),
			trace.WithSpanKind(trace.SpanKindConsumer),
			trace.WithAttributes(
				attribute.String("refit.run", run.Name),
				attribute.Int("refit.step", int(status.Step)),
				attribute.String("refit.action", string(status.Verdict.Action)),
				attribute.String("refit.reason", status.Verdict.Reason),
				attribute.String("refit.message", status.Verdict.Message)),
		)
		if status.Verdict.Action == refit.ActionRollBack {
			span.SetStatus(codes.Error, status.Verdict.Message)
		}
		defer func() {
			// A verdict that was reached on a stale GateRun never took effect, and its span is left unexported.
			if !apierrors.IsConflict(err) {
				telemetry.End(span, err)
			}
		}()
	}
	if err := c.save(ctx, run, status, false); err != nil {
		return err
	}
	if measured {
		c.measuring.Forget(client.ObjectKeyFromObject(run))
	}
	if !judge.Unheard(status, progress) {
		return nil
	}
	c.send(ctx, run, *status.Verdict)
	return nil
}

func (c *controller) send(ctx context.Context, run *refit.GateRun, verdict refit.Verdict) {
	ctx, span := c.tracer.Start(ctx, "send verdict: "+string(verdict.Action), trace.WithSpanKind(trace.SpanKindProducer))
	err := c.bus.SendVerdict(ctx, bus.Verdict{Rollout: run.Spec.Rollout, Run: run.Name, Verdict: verdict})
	telemetry.End(span, err)
	if err != nil {
		telemetry.Log(ctx).V(1).Info("The verdict was not sent; the next progress will bring it again", "cause", err.Error())
	}
}

// measure starts on what is due, and returns it once it is there. Pod health is judged meanwhile.
func (c *controller) measure(
	ctx context.Context,
	run *refit.GateRun,
	progress bus.Progress,
) ([]judge.Measurement, bool) {
	requests, subject := judge.Due(run.Status, progress), subjectOf(run, progress)
	if len(requests) == 0 {
		return nil, false
	}
	return c.measuring.Await(
		ctx,
		client.ObjectKeyFromObject(run),
		string(run.UID),
		func(ctx context.Context) []judge.Measurement {
			return c.measurer.All(ctx, subject, requests)
		},
	)
}

// wait looks after an open run that has nothing new to judge.
func (c *controller) wait(ctx context.Context, run *refit.GateRun, stale bool) error {
	siblings, err := c.siblings(ctx, run)
	if err != nil {
		return err
	}
	switch {
	case slices.ContainsFunc(siblings, func(other refit.GateRun) bool { return other.Spec.Attempt > run.Spec.Attempt }):
		return c.save(telemetry.Resume(ctx, run.Spec.TraceParent), run, judge.Supersede(run.Status), false)
	case stale:
		return c.save(ctx, run, *run.Status.DeepCopy(), true)
	default:
		return nil
	}
}

// siblings lists the runs of run's rollout.
func (c *controller) siblings(ctx context.Context, run client.Object) ([]refit.GateRun, error) {
	var runs refit.GateRunList
	owner := client.MatchingLabels{refit.OwnerLabel: run.GetLabels()[refit.OwnerLabel]}
	if err := c.client.List(ctx, &runs, client.InNamespace(run.GetNamespace()), owner); err != nil {
		return nil, fmt.Errorf("listing GateRuns: %w", err)
	}
	return runs.Items, nil
}
