package controller

import (
	"context"
	"fmt"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	"k8s.io/utils/ptr"

	"refit.dev/services/canary-analyzer/internal/notify"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/telemetry"
)

// trace starts one for a new run, and adds a span for each stage that a run enters.
func (p *pass) trace(ctx context.Context) context.Context {
	run, before := p.decision.Status.Run, ptr.Deref(p.canary.Status.Run, flagger.Run{})
	if run == nil || (run.Name == before.Name && run.Stage == before.Stage && run.Route == before.Route) {
		return ctx
	}
	if run.Name != before.Name {
		root, span := p.tracer.Start(ctx, "rollout", trace.WithNewRoot(), trace.WithAttributes(
			attribute.String("refit.kind", bus.KindCanary), attribute.String("refit.namespace", p.key.Namespace),
			attribute.String("refit.name", p.key.Name), attribute.String("refit.revision", run.Revision)))
		run.TraceParent = telemetry.TraceParent(root)
		span.End()
	}
	ctx = telemetry.Resume(ctx, run.TraceParent)
	_, span := p.tracer.Start(ctx, strings.ToLower(string(run.Stage)), trace.WithAttributes(
		attribute.Int("refit.weight", int(run.Route.Weight)), attribute.String("refit.reason", run.Reason)))
	if run.Outcome == flagger.OutcomeRejected && before.Outcome != run.Outcome {
		span.SetStatus(codes.Error, run.Message)
	}
	span.End()
	return ctx
}

// postNotices adds the decision's alerts to the status that records their causes.
func (p *pass) postNotices() {
	alerts, status := p.canary.Spec.Analysis.Alerts, &p.decision.Status
	if len(alerts) == 0 && p.outbox.Sender.Own.Address != "" {
		alerts = []refit.Alert{{Name: "default"}}
	}
	for i, event := range p.decision.Events {
		if event.Severity != "" {
			status.Notices = notify.Post(
				status.Notices,
				alerts,
				fmt.Sprint(p.canary.ResourceVersion, "/", i),
				event.Severity,
				event.Message,
				p.snapshot.Now,
			)
		}
	}
}

func (p *pass) letter() notify.Letter {
	target, settings := p.canary.Spec.TargetRef, p.snapshot.Settings
	return notify.Letter{
		Key:    p.key,
		From:   p.key.Namespace,
		Author: p.key.Name + "." + p.key.Namespace,
		Fields: []notify.Field{
			{Name: "Target", Value: target.Kind + "/" + target.Name + "." + p.key.Namespace},
			{Name: "Failed checks threshold", Value: fmt.Sprint(settings.Threshold)},
			{Name: "Progress deadline", Value: settings.Progress.String()},
			{Name: "Traffic routing", Value: settings.Describe(&p.canary.Spec.Analysis)},
		},
	}
}

func (p *pass) ref() refit.RolloutReference {
	return refit.RolloutReference{Kind: bus.KindCanary, Namespace: p.key.Namespace, Name: p.key.Name, UID: p.canary.UID}
}

func (p *pass) announce(ctx context.Context) {
	events, run := p.decision.Events, ptr.Deref(p.canary.Status.Run, flagger.Run{})
	for _, event := range events {
		p.announcer.Announce(
			ctx,
			p.canary,
			bus.Event{Rollout: p.ref(), Run: run.Name, Reason: event.Reason, Message: event.Message, Warning: event.Warning},
		)
	}
	listeners := p.canary.Spec.Analysis.Hooks(flagger.Event)
	if len(listeners) == 0 && p.eventHook != "" {
		listeners = []flagger.Webhook{{Name: "default", Type: flagger.Event, URL: p.eventHook}}
	}
	if payload, now := payloadOf(p.canary, p.canary.Status.Phase), p.snapshot.Now; len(listeners) > 0 && len(events) > 0 {
		go func() {
			for _, event := range events {
				p.caller.Tell(ctx, listeners, payload, event, now)
			}
		}()
	}
}
