package telemetry

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"

	"go.opentelemetry.io/otel/trace"
	"k8s.io/apimachinery/pkg/types"
)

// Seed identifies one change of one object, and determines the IDs of its trace. The admission webhook sees a change
// before its rollout has started a trace, and cannot store an ID on the object. With the seed, both compute the same
// IDs.
type Seed string

// SeedOf returns the seed of one generation of an object.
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

// UnderFutureRoot makes spans that are started from the result children of the root span that another service will
// start from seed. It starts that root here too, to get the same sampling decision, but never ends or exports it.
func UnderFutureRoot(ctx context.Context, tracer trace.Tracer, seed Seed) context.Context {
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
