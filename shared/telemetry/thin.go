package telemetry

import (
	"context"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
	"k8s.io/utils/lru"
)

const (
	// allowance is how many spans of one name a trace gets before some are left out.
	allowance = 40
	// seriesKept bounds the counts that are remembered. Forgetting one only starts its allowance again.
	seriesKept = 8192
)

// Thin returns a tracer that keeps a trace readable however many pods or hours its rollout takes. Past the
// allowance, a span is kept only when its count has grown by a quarter: 10,000 come to 64.
//
// A sampler cannot do this, because it drops the children of a dropped span too. Here they get its parent as theirs.
func Thin(tracer trace.Tracer) trace.Tracer {
	return &thinned{Tracer: tracer, tallies: lru.New(seriesKept)}
}

type thinned struct {
	trace.Tracer
	mu      sync.Mutex
	tallies *lru.Cache
}

type series struct {
	trace trace.TraceID
	name  string
}

// tally counts a series' spans, and remembers the number of the last that was kept.
type tally struct{ seen, kept int }

func (t *thinned) Start(
	ctx context.Context,
	name string,
	options ...trace.SpanStartOption,
) (context.Context, trace.Span) {
	parent := trace.SpanContextFromContext(ctx)
	if config := trace.NewSpanStartConfig(options...); !parent.IsSampled() || config.NewRoot() {
		return t.Tracer.Start(ctx, name, options...)
	}
	switch omitted, keep := t.count(series{parent.TraceID(), name}); {
	case !keep:
		return ctx, noop.Span{}
	case omitted > 0:
		options = append(options, trace.WithAttributes(attribute.Int("refit.omitted_before", omitted)))
	}
	return t.Tracer.Start(ctx, name, options...)
}

func (t *thinned) count(key series) (omitted int, keep bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	found, _ := t.tallies.Get(key)
	spans, _ := found.(tally)
	spans.seen++
	omitted = spans.seen - spans.kept - 1
	keep = spans.seen <= allowance || spans.seen >= spans.kept+spans.kept/4
	if keep {
		spans.kept = spans.seen
	}
	t.tallies.Add(key, spans)
	return omitted, keep
}
