// Package measure gets from Prometheus what a Gate's checks need.
package measure

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	"refit.dev/services/canary-analyzer/internal/metrics/prometheus"
	"refit.dev/services/canary-analyzer/internal/metrics/querytemplate"
	"refit.dev/services/canary-analyzer/internal/outbound"
	"refit.dev/services/canary-analyzer/internal/reference"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/telemetry"
)

// maxShown bounds a query as status shows it.
const maxShown = 2048

// Measurer measures.
type Measurer struct {
	Own      *prometheus.Own
	Resolver reference.Resolver
	Policy   outbound.Policy
	Tracer   trace.Tracer
}

// Subject is the rollout whose checks are measured.
type Subject struct {
	// From is the namespace of the object that has the checks.
	From string
	// Values holds the names that templates can use.
	Values querytemplate.Values
}

// All measures the requests side by side.
func (m Measurer) All(ctx context.Context, subject Subject, requests []judge.Request) []judge.Measurement {
	measurements := make([]judge.Measurement, len(requests))
	var running sync.WaitGroup
	for i, request := range requests {
		running.Go(func() { measurements[i] = m.one(ctx, subject, request) })
	}
	running.Wait()
	return measurements
}

func (m Measurer) one(ctx context.Context, subject Subject, request judge.Request) judge.Measurement {
	ctx, span := m.Tracer.Start(
		ctx,
		"query",
		trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.String("refit.check", request.Check.Name)),
	)
	measurement := judge.Measurement{Check: request.Check.Name, From: request.From, To: request.To}
	var err error
	if request.Check.Compare != nil {
		err = m.compare(ctx, request, &measurement)
	} else {
		var query Query
		if query, err = m.limit(ctx, subject, request); err == nil {
			measurement.Value, err = query.Server.Value(ctx, query.Text, request.To)
		}
		measurement.Queries = []string{query.Text}
	}
	if err != nil {
		measurement.Problem = err.Error()
	}
	for i, query := range measurement.Queries {
		measurement.Queries[i] = Abridge(query)
	}
	span.SetAttributes(attribute.StringSlice("refit.queries", measurement.Queries))
	telemetry.End(span, err)
	return measurement
}

func (m Measurer) limit(ctx context.Context, subject Subject, request judge.Request) (Query, error) {
	values := subject.Values
	values.Interval, values.Variables, values.Stable = request.Interval, request.Check.TemplateVariables, request.Stable
	for _, pod := range request.Candidates {
		if !pod.ReadySince.IsZero() && !pod.ReadySince.Add(request.Warmup).After(request.To.Add(-request.Interval)) {
			values.Candidates = append(values.Candidates, pod)
		}
	}
	return m.Template(ctx, subject.From, *request.Check.TemplateRef, values)
}

// Vet tries a Gate's checks on the stable pods, and returns an Unusable for one that can never be
// measured. That Prometheus is down, or has no data yet, proves nothing of the kind.
func (m Measurer) Vet(
	ctx context.Context,
	subject Subject,
	gate *refit.GateSpec,
	stable []bus.PodSample,
	now time.Time,
) error {
	for _, check := range gate.Checks {
		request := judge.Request{Check: check}
		request.To, request.Interval, request.Stable = now, judge.SettingsOf(gate).Interval, stable
		var err error
		if check.Compare != nil {
			err = m.vetEdge(ctx, check.Compare, stable, now)
		} else if query, failure := m.limit(ctx, subject, request); failure != nil {
			err = failure
		} else if _, failure := query.Server.Value(ctx, query.Text, now); errors.Is(failure, prometheus.ErrBadQuery) {
			err = reference.Unusable{Reason: "CheckInvalid", Message: failure.Error()}
		}
		if unusable, is := errors.AsType[reference.Unusable](err); is {
			return reference.Unusable{
				Reason:  unusable.Reason,
				Message: fmt.Sprintf("check %s cannot be measured: %s", check.Name, unusable.Message),
			}
		}
	}
	return nil
}

// Abridge cuts a query's long lists of names down to their first three.
func Abridge(query string) string {
	query = regexp.MustCompile(`((?:[^|"'(]+\|){3})(?:[^|"'(]+\|){4,}[^|"'()]+`).ReplaceAllString(query, "${1}...")
	if runes := []rune(query); len(runes) > maxShown {
		return string(runes[:maxShown]) + "..."
	}
	return query
}
