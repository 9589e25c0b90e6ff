package controller

import (
	"context"
	"fmt"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	"k8s.io/utils/ptr"

	"refit.dev/services/canary-analyzer/internal/canary/analysis"
	"refit.dev/services/canary-analyzer/internal/notify"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/telemetry"
)

// trace starts a trace for a new run, and adds a span whenever the run's stage or route changes.
func (r *reconciliation) trace(ctx context.Context) context.Context {
	run := r.decision.Status.Run
	before := ptr.Deref(r.canary.Status.Run, flagger.Run{})
	if run == nil || (sameStage(run, &before) && run.Route == before.Route) {
		return ctx
	}
	if run.Name != before.Name {
		root, span := r.tracer.Start(ctx, "rollout", trace.WithNewRoot(), trace.WithAttributes(
			attribute.String("refit.kind", bus.KindCanary),
			attribute.String("refit.namespace", r.key.Namespace),
			attribute.String("refit.name", r.key.Name),
			attribute.String("refit.revision", run.Revision),
		))
		run.TraceParent = telemetry.TraceParent(root)
		span.End()
	}
	ctx = telemetry.Resume(ctx, run.TraceParent)
	_, span := r.tracer.Start(ctx, strings.ToLower(string(run.Stage)), trace.WithAttributes(
		attribute.Int("refit.weight", int(run.Route.Weight)),
		attribute.String("refit.reason", run.Reason),
	))
	if run.Outcome == flagger.OutcomeRejected && before.Outcome != run.Outcome {
		span.SetStatus(codes.Error, run.Message)
	}
	span.End()
	return ctx
}

// queueAlerts adds the decision's alerts to its status. They are stored in the same write as their cause, so a crash
// cannot lose one.
func (r *reconciliation) queueAlerts() {
	alerts := r.canary.Spec.Analysis.Alerts
	if len(alerts) == 0 && r.alerts.Sender.Default.Address != "" {
		alerts = []refit.Alert{{Name: "default"}}
	}
	status := &r.decision.Status
	for i, event := range r.decision.Events {
		if event.Severity == "" {
			continue
		}
		status.Notices = notify.Queue(status.Notices, alerts, notify.Occurrence{
			ID:       fmt.Sprint(r.canary.ResourceVersion, "/", i),
			Severity: event.Severity,
			Message:  event.Message,
			At:       r.snapshot.Now,
		})
	}
}

// deliverAlerts sends the queued alerts in the background, and removes from the status those that have arrived.
func (r *reconciliation) deliverAlerts(ctx context.Context) {
	ref, settings := r.canary.Spec.TargetRef, r.snapshot.Settings
	origin := notify.Origin{
		Key:       r.key,
		Namespace: r.key.Namespace,
		Author:    r.key.Name + "." + r.key.Namespace,
		Fields: []notify.Field{
			{Name: "Target", Value: ref.Kind + "/" + ref.Name + "." + r.key.Namespace},
			{Name: "Failed checks threshold", Value: fmt.Sprint(settings.Threshold)},
			{Name: "Progress deadline", Value: settings.ProgressDeadline.String()},
			{Name: "Traffic routing", Value: settings.Describe(&r.canary.Spec.Analysis)},
		},
	}
	remaining, retryIn := r.alerts.Deliver(ctx, origin, r.decision.Status.Notices, r.snapshot.Now)
	r.decision.Status.Notices = remaining
	if retryIn > 0 {
		r.requeueIn(retryIn)
	}
}

func (r *reconciliation) reference() refit.RolloutReference {
	return refit.RolloutReference{Kind: bus.KindCanary, Namespace: r.key.Namespace, Name: r.key.Name, UID: r.canary.UID}
}

// announce publishes the decision's events to Kubernetes, to NATS and to the event webhooks.
func (r *reconciliation) announce(ctx context.Context) {
	events := r.decision.Events
	for _, event := range events {
		r.announcer.Announce(ctx, r.canary, bus.Event{
			Rollout: r.reference(),
			Run:     ptr.Deref(r.canary.Status.Run, flagger.Run{}).Name,
			Reason:  event.Reason,
			Message: event.Message,
			Warning: event.Warning,
		})
	}

	hooks := r.canary.Spec.Analysis.Hooks(flagger.Event)
	if len(hooks) == 0 && r.options.eventHook != "" {
		hooks = []flagger.Webhook{{Name: "default", Type: flagger.Event, URL: r.options.eventHook}}
	}
	if len(hooks) == 0 || len(events) == 0 {
		return
	}
	caller, now := r.analysis.Webhooks, r.snapshot.Now
	payload := analysis.PayloadOf(r.canary, r.canary.Status.Phase)
	go func() {
		for _, event := range events {
			caller.SendEvent(ctx, hooks, payload, event, now)
		}
	}()
}
