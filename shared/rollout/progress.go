package rollout

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/trace"
	"k8s.io/apimachinery/pkg/api/equality"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/telemetry"
)

// heartbeat is how often an open run's progress is sent when nothing changes.
const heartbeat = time.Second

// sendProgress tells the analyzer of a run, if that has changed or a heartbeat is due. progress may be nil.
func (r *reconciliation) sendProgress(ctx context.Context, progress *bus.Progress) {
	if progress == nil || !r.bus.Connected() {
		return
	}
	if object, hasTarget := r.object.(*refit.InPlaceRollout); hasTarget {
		progress.Target = object.Spec.TargetRef.Name
	}
	last := r.memory.sentProgress
	changed := last == nil || !sameProgress(last, progress)
	if !changed && progress.SentAt.Sub(last.SentAt) < heartbeat {
		return
	}

	var err error
	if changed {
		var span trace.Span
		ctx, span = r.tracer.Start(ctx, "send progress", trace.WithSpanKind(trace.SpanKindProducer))
		defer func() { telemetry.End(span, err) }()
		r.memory.progressSpan = telemetry.TraceParent(ctx)
	} else {
		// A heartbeat reuses the span of the report that it repeats, or heartbeats would swamp the trace of a long step.
		ctx = telemetry.Resume(ctx, r.memory.progressSpan)
	}
	if err = r.bus.SendProgress(ctx, *progress); err != nil {
		telemetry.Log(ctx).V(1).Info("Progress was not sent; the next heartbeat will", "cause", err.Error())
		return
	}
	r.memory.sentProgress = progress
}

func sameProgress(a, b *bus.Progress) bool {
	return a.Total == b.Total &&
		a.Eligible == b.Eligible &&
		a.Earlier == b.Earlier &&
		a.Approved == b.Approved &&
		a.Health == b.Health &&
		equality.Semantic.DeepEqual(a.Run, b.Run)
}
