package telemetry

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"

	"go.opentelemetry.io/otel/trace"
	"k8s.io/apimachinery/pkg/types"
)

// Seed names one change of one object. Admission sees a change before its rollout has a trace, and may not
// write to the object, so both work out the trace's IDs from the seed.
type Seed string

// SeedOf is the seed of the change that a generation stands for.
func SeedOf(object types.UID, generation int64) Seed {
	return Seed(fmt.Sprint(object, "/", generation))
}

type seedKey struct{}

// StartRoot starts a trace. Its IDs follow from seed, or are random if that is empty.
func StartRoot(
	ctx context.Context,
	tracer trace.Tracer,
	seed Seed,
	name string,
	options ...trace.SpanStartOption,
) (context.Context, trace.Span) {
	_, span := tracer.Start(context.WithValue(ctx, seedKey{}, seed), name, append(options, trace.WithNewRoot())...)
	return trace.ContextWithSpan(ctx, span), span
}

// Anticipate makes spans started from the result children of the root that another service will start from
// seed. The root that it starts is never ended, and so never exported: it is there to ask the sampler.
func Anticipate(ctx context.Context, tracer trace.Tracer, seed Seed) context.Context {
	_, root := StartRoot(ctx, tracer, seed, "rollout")
	return trace.ContextWithRemoteSpanContext(ctx, root.SpanContext())
}

type ids struct{}

func (ids) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	seed, _ := ctx.Value(seedKey{}).(Seed)
	if seed == "" {
		seed = Seed(rand.Text())
	}
	sum := sha256.Sum256([]byte(seed))
	return trace.TraceID(sum[:16]), trace.SpanID(sum[16:24])
}

func (ids) NewSpanID(context.Context, trace.TraceID) (id trace.SpanID) {
	_, _ = rand.Read(id[:])
	return id
}
