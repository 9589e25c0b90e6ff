// Package measure gets the data for a Gate's checks: the request counts of a comparison (compare.go), or the value of a
// MetricTemplate.
package measure

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	"refit.dev/services/canary-analyzer/internal/gate/windows"
	"refit.dev/services/canary-analyzer/internal/metrics"
	"refit.dev/services/canary-analyzer/internal/metrics/querytemplate"
	"refit.dev/services/canary-analyzer/internal/metrics/threshold"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/conditions"
)

// Measurer measures checks.
type Measurer struct {
	Querier threshold.Querier
}

// Scope describes the run whose checks are measured.
type Scope struct {
	// GateNamespace is where the Gate's references are resolved from.
	GateNamespace string
	// Values has the names that a MetricTemplate can refer to.
	Values querytemplate.Values
}

// All measures the requests concurrently.
func (m Measurer) All(ctx context.Context, scope Scope, requests []judge.Request) []judge.Measurement {
	measurements := make([]judge.Measurement, len(requests))
	var running sync.WaitGroup
	for i, request := range requests {
		running.Go(func() { measurements[i] = m.measure(ctx, scope, request) })
	}
	running.Wait()
	return measurements
}

func (m Measurer) measure(ctx context.Context, scope Scope, request judge.Request) judge.Measurement {
	measurement := judge.Measurement{Check: request.Check.Name, From: request.From, To: request.To}
	var err error
	if request.Check.Compare != nil {
		err = m.measureComparison(ctx, request, &measurement)
	} else {
		err = m.measureThreshold(ctx, scope, request, &measurement)
	}
	if err != nil {
		measurement.Problem = err.Error()
	}
	measurement.Queries = threshold.Abridge(measurement.Queries...)
	return measurement
}

func (m Measurer) measureThreshold(
	ctx context.Context,
	scope Scope,
	request judge.Request,
	into *judge.Measurement,
) error {
	query, err := m.thresholdQuery(ctx, scope, request)
	into.Queries = []string{query.Text}
	if err != nil {
		return err
	}
	into.Value, err = m.Querier.Run(ctx, request.Check.Name, query, request.To)
	return err
}

// thresholdQuery renders a check's MetricTemplate, for the candidates that were warm throughout the latest interval.
func (m Measurer) thresholdQuery(ctx context.Context, scope Scope, request judge.Request) (threshold.Query, error) {
	values := scope.Values
	values.Interval = request.Interval
	values.Variables = request.Check.TemplateVariables
	values.Stable = request.Stable
	for _, pod := range request.Candidates {
		if request.WarmAt(pod, request.To.Add(-request.Interval)) {
			values.Candidates = append(values.Candidates, pod)
		}
	}
	return m.Querier.FromTemplate(ctx, scope.GateNamespace, *request.Check.TemplateRef, values)
}

// TestChecks tries a Gate's checks on the stable pods, and returns a StalledError for one that can never be measured.
// A Prometheus that is down, or has no data yet, is no such error.
func (m Measurer) TestChecks(
	ctx context.Context,
	scope Scope,
	spec *refit.GateSpec,
	stable []bus.PodSample,
	now time.Time,
) error {
	span := windows.Span{To: now, Interval: judge.SettingsOf(spec).Interval, Stable: stable}
	for _, check := range spec.Checks {
		err := m.testCheck(ctx, scope, judge.Request{Check: check, Span: span})
		if stalled, isStalled := conditions.AsStalled(err); isStalled {
			stalled.Message = fmt.Sprintf("check %s cannot be measured: %s", check.Name, stalled.Message)
			return stalled
		}
	}
	return nil
}

func (m Measurer) testCheck(ctx context.Context, scope Scope, request judge.Request) error {
	if compare := request.Check.Compare; compare != nil {
		return m.testHistogramEdge(ctx, compare, request.Stable, request.To)
	}
	query, err := m.thresholdQuery(ctx, scope, request)
	if err != nil {
		return err
	}
	_, err = query.Provider.Value(ctx, query.Text, request.To)
	if errors.Is(err, metrics.ErrBadQuery) {
		return conditions.StalledError{Reason: "CheckInvalid", Message: err.Error()}
	}
	return err
}
