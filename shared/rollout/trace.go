package rollout

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/rollout/revisions"
	"refit.dev/shared/telemetry"
)

// startTrace starts a new trace if this decision begins a rollout. The caller ends the root span as soon as the status
// is stored, because a rollout can outlive the process that began it.
func (d *Driver) startTrace(ctx context.Context, input Input, after *refit.RolloutStatus) trace.Span {
	before := input.Status
	if !revisions.StartsWork(before, *after) {
		return noop.Span{}
	}
	// The seed joins this trace to the admission of the spec's change. A retry or an undo has no such admission.
	seed := input.Seed
	candidate := after.CandidateRevision
	if candidate == "" || candidate == before.CandidateRevision || candidate == before.UndoneRevision {
		seed = ""
	}
	ctx, root := telemetry.StartRoot(ctx, d.tracer, seed, "rollout", trace.WithAttributes(
		attribute.String("refit.kind", input.Ref.Kind),
		attribute.String("refit.namespace", input.Ref.Namespace),
		attribute.String("refit.name", input.Ref.Name),
		attribute.String("refit.revision", input.Desired),
		attribute.Int("refit.pods", len(input.Pods))))
	after.TraceParent = telemetry.TraceParent(ctx)
	return root
}

// tracePlan adds a span for a decision that changes course, below the verdict that caused it if one did.
// It returns the context for carrying the decision out.
func (r *reconciliation) tracePlan(ctx context.Context, decision Decision) context.Context {
	before, after, cluster := r.input.Status, decision.Status, &r.cluster
	was, is := SummaryOf(before), SummaryOf(after)
	verdict := ptr.Deref(after.Run, refit.Run{}).Verdict
	judged := verdict != nil && !equality.Semantic.DeepEqual(verdict, ptr.Deref(before.Run, refit.Run{}).Verdict)
	working := before.StartedAt != nil || after.StartedAt != nil
	newState := working && (was.Phase != is.Phase || was.Reason != is.Reason)
	changesCourse := judged || newState || revisions.StartsWork(before, after)
	if after.TraceParent == "" || !changesCourse {
		return ctx
	}
	if judged && cluster.Verdict != nil && equality.Semantic.DeepEqual(*verdict, cluster.Verdict.Verdict) {
		ctx = telemetry.Resume(ctx, r.memory.latestVerdictSpan())
	}
	ctx, span := r.tracer.Start(ctx, "plan: "+string(is.Phase), trace.WithTimestamp(cluster.Now), trace.WithAttributes(
		attribute.String("refit.reason", is.Reason),
		attribute.String("refit.message", is.Message),
		attribute.Int("refit.pods", int(decision.Counts.Pods)),
		attribute.Int("refit.updated", int(decision.Counts.Updated)),
		attribute.Int("refit.blocked", len(after.BlockedPods))))
	if is.Phase == refit.PhaseStalled || is.Phase == refit.PhaseRolledBack {
		span.SetStatus(codes.Error, is.Message)
	}
	span.End()
	return ctx
}

// traceBatch starts the span for a batch of writes. It names only a few pods, to keep the span small.
func (d *Driver) traceBatch(ctx context.Context, decision Decision, writes []PodWrite) (context.Context, trace.Span) {
	const named = 10
	name := "update pods"
	if decision.Status.Phase == refit.PhaseRollingBack {
		name = "roll back pods"
	}
	var pods []string
	for _, write := range writes[:min(named, len(writes))] {
		pods = append(pods, write.Pod.Namespace+"/"+write.Pod.Name)
	}
	return d.tracer.Start(ctx, name, trace.WithAttributes(
		attribute.Int("refit.pods", len(writes)),
		attribute.StringSlice("refit.first_pods", pods),
		attribute.String("refit.revision", writes[0].Write.Record.Revision)))
}

// receiveVerdict keeps a verdict for the next reconcile. One that is only repeated gets no span.
func (d *Driver) receiveVerdict(ctx context.Context, verdict bus.Verdict) {
	d.memories.of(requestFor(verdict.Rollout).NamespacedName).keepVerdict(verdict, func() string {
		name := "receive verdict: " + string(verdict.Verdict.Action)
		ctx, span := d.tracer.Start(ctx, name, trace.WithSpanKind(trace.SpanKindConsumer))
		defer span.End()
		return telemetry.TraceParent(ctx)
	})
}
