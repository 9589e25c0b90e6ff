package telemetry

import (
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
)

func recording(options ...sdktrace.TracerProviderOption) (trace.Tracer, *tracetest.SpanRecorder) {
	recorder := tracetest.NewSpanRecorder()
	return Thin(
		sdktrace.NewTracerProvider(append(options, sdktrace.WithSpanProcessor(recorder), sdktrace.WithIDGenerator(ids{}))...).
			Tracer("test"),
	), recorder
}

func TestTenThousandBatchesLeaveAReadableTrace(t *testing.T) {
	tracer, recorder := recording()
	ctx, root := StartRoot(t.Context(), tracer, "", "rollout")
	last := ctx
	for range 10_000 {
		var batch trace.Span
		last, batch = tracer.Start(ctx, "update pods")
		batch.End()
	}
	_, verdict := tracer.Start(last, "judge: RollBack")
	verdict.End()

	spans := recorder.Ended()
	if len(spans) != 64+1 {
		t.Fatalf("there are %d spans", len(spans))
	}
	accounted := 0
	for _, span := range spans[:64] {
		for _, attribute := range span.Attributes() {
			accounted += int(attribute.Value.AsInt64())
		}
		accounted++
	}
	if accounted < 8000 || accounted > 10_000 {
		t.Errorf("the spans account for %d batches", accounted)
	}
	if got := spans[64]; got.Name() != "judge: RollBack" || got.Parent().SpanID() != root.SpanContext().SpanID() {
		t.Errorf("the span below one that was left out is %s, under %s", got.Name(), got.Parent().SpanID())
	}
}

func TestTwoServicesAgreeOnASeededTrace(t *testing.T) {
	sampled := 0
	for generation := range int64(64) {
		half := sdktrace.WithSampler(sdktrace.ParentBased(sdktrace.TraceIDRatioBased(0.5)))
		injector, admitted := recording(half)
		upgrader, _ := recording(half)
		_, admission := injector.Start(UnderFutureRoot(t.Context(), injector, SeedOf("uid", generation)), "admit")
		admission.End()
		_, root := StartRoot(t.Context(), upgrader, SeedOf("uid", generation), "rollout")

		spans := admitted.Ended()
		if root.SpanContext().IsSampled() != (len(spans) == 1) ||
			(len(spans) == 1 && !spans[0].Parent().Equal(root.SpanContext().WithRemote(true))) {
			t.Fatalf("generation %d: the root is %v, and admission exported %v", generation, root.SpanContext(), spans)
		}
		sampled += len(spans)
	}
	if sampled == 0 || sampled == 64 {
		t.Errorf("%d of 64 traces were sampled, so their IDs do not differ", sampled)
	}
}
