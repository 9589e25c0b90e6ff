package gaterun

import (
	"cmp"
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	"refit.dev/services/canary-analyzer/internal/gate/measure"
	"refit.dev/services/canary-analyzer/internal/metrics/querytemplate"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/audit"
	"refit.dev/shared/bus"
	"refit.dev/shared/telemetry"
)

// judge works out the run's verdict, stores it, and sends it if the rollout lacks it. It is stored first, so that a
// rollout never acts on a verdict that a crash could make the analyzer forget.
func (c *controller) judge(ctx context.Context, run *refit.GateRun, progress bus.Progress) (err error) {
	// A status that someone has edited into nonsense is dropped. The run starts over, as it does if it is deleted.
	if !judge.ValidStatus(run.Status) {
		if err := c.patchStatus(ctx, run, refit.GateRunStatus{Notices: run.Status.Notices}); err != nil {
			return err
		}
	}
	loaded, done, err := c.loadGate(ctx, run, progress)
	if err != nil || !done {
		return err
	}
	measurements, measured := c.awaitMeasurements(ctx, run, progress)
	tested := judge.WithTestResults(run.Status, progress, c.awaitTests(ctx, run, progress))
	status := judge.Next(judge.WithoutUnwatchedTime(tested, progress.SentAt), loaded, progress, measurements...)
	judge.MarkWatched(&status, progress.SentAt)
	status.Audit = audit.ForRun(status.Audit, progress.Audit, run.Name, run.CreationTimestamp)
	key := client.ObjectKeyFromObject(run)
	pace := judge.FollowHealth(&status, run.Status, progress, c.healthPace(key))

	if !judge.SameVerdict(run.Status.Verdict, status.Verdict) {
		var span trace.Span
		ctx, span = c.startVerdictSpan(ctx, run.Name, status)
		defer func() {
			// After a conflict the verdict never took effect. Its span is not ended, and so not exported.
			if !apierrors.IsConflict(err) {
				telemetry.End(span, err)
			}
		}()
	}
	if err := c.saveVerdict(ctx, run, status); err != nil {
		return err
	}
	c.healthPaces.Store(key, pace)
	if measured {
		c.measurements.Forget(key)
	}
	if judge.RolloutLacksVerdict(status, progress) {
		c.sendVerdict(ctx, run, *status.Verdict)
	}
	return nil
}

func (c *controller) healthPace(run client.ObjectKey) judge.HealthPace {
	stored, _ := c.healthPaces.Load(run)
	pace, _ := stored.(judge.HealthPace)
	return pace
}

func (c *controller) startVerdictSpan(
	ctx context.Context,
	run string,
	status refit.GateRunStatus,
) (context.Context, trace.Span) {
	verdict := status.Verdict
	attributes := trace.WithAttributes(
		attribute.String("refit.run", run),
		attribute.Int("refit.step", int(status.Step)),
		attribute.String("refit.action", string(verdict.Action)),
		attribute.String("refit.reason", verdict.Reason),
		attribute.String("refit.message", verdict.Message),
	)
	ctx, span := c.tracer.Start(
		ctx,
		"judge: "+string(verdict.Action),
		trace.WithSpanKind(trace.SpanKindConsumer),
		attributes,
	)
	if verdict.Action == refit.ActionRollBack {
		span.SetStatus(codes.Error, verdict.Message)
	}
	return ctx, span
}

func (c *controller) sendVerdict(ctx context.Context, run *refit.GateRun, verdict refit.Verdict) {
	ctx, span := c.tracer.Start(ctx, "send verdict: "+string(verdict.Action), trace.WithSpanKind(trace.SpanKindProducer))
	err := c.bus.SendVerdict(ctx, bus.Verdict{Rollout: run.Spec.Rollout, Run: run.Name, Verdict: verdict})
	telemetry.End(span, err)
	if err != nil {
		telemetry.Log(ctx).V(1).Info("The verdict was not sent; the next progress will bring it again", "cause", err.Error())
	}
}

// awaitMeasurements starts the measurements that are due in the background, and returns them once they have finished.
// Pod health is judged meanwhile, so a slow Prometheus does not delay the rollback of crashing pods.
func (c *controller) awaitMeasurements(
	ctx context.Context,
	run *refit.GateRun,
	progress bus.Progress,
) (measurements []judge.Measurement, finished bool) {
	requests := judge.Due(run.Status, progress)
	if len(requests) == 0 {
		return nil, false
	}
	scope := measureScope(run, progress)
	measureAll := func(ctx context.Context) []judge.Measurement { return c.measurer.All(ctx, scope, requests) }
	return c.measurements.Await(ctx, client.ObjectKeyFromObject(run), string(run.UID), measureAll)
}

// measureScope gives Flagger's template variables their values. Only a Canary has a Service, an Ingress or a route of
// its own, so for other rollouts those get the workload's name.
func measureScope(run *refit.GateRun, progress bus.Progress) measure.Scope {
	name := cmp.Or(progress.Target, run.Spec.Rollout.Name)
	return measure.Scope{
		GateNamespace: run.Spec.GateRef.Namespace,
		Values: querytemplate.Values{
			Name:      run.Spec.Rollout.Name,
			Namespace: run.Namespace,
			Target:    name,
			Service:   cmp.Or(progress.CanaryNames.Service, name),
			Ingress:   cmp.Or(progress.CanaryNames.Ingress, name),
			Route:     cmp.Or(progress.CanaryNames.Route, name),
		},
	}
}
