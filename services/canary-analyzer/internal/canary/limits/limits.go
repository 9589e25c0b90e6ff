// Package limits checks a Canary's metrics against their fixed limits.
package limits

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"k8s.io/utils/ptr"

	"refit.dev/services/canary-analyzer/internal/canary/stages"
	"refit.dev/services/canary-analyzer/internal/metrics/measure"
	"refit.dev/services/canary-analyzer/internal/metrics/querytemplate"
	"refit.dev/services/canary-analyzer/internal/reference"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/telemetry"
)

// Checker checks metrics.
type Checker struct {
	Measurer measure.Measurer
	// Server is the operator's default for Canaries, if that is not Refit's own Prometheus.
	Server string
}

// Result is what a Canary's metrics came to. A breach outweighs a lack of data.
type Result struct {
	Readings        []flagger.Reading
	Failure, NoData string
}

// Check asks for each of a Canary's metrics.
func (c Checker) Check(ctx context.Context, canary *flagger.Canary, provider string, now time.Time) (result Result) {
	for _, metric := range canary.Spec.Analysis.Metrics {
		for _, build := range c.queries(canary, provider, metric) {
			query, err := build(ctx)
			var value float64
			if err == nil {
				value, err = c.ask(ctx, metric.Name, query, now)
			}
			reading := flagger.Reading{Name: metric.Name, Query: measure.Abridge(query.Text)}
			if err != nil {
				reading.Problem = err.Error()
				result.NoData = cmp.Or(result.NoData, fmt.Sprintf("Metric %s has no data: %v.", metric.Name, err))
			} else {
				reading.Value = strconv.FormatFloat(value, 'g', 6, 64)
				result.Failure = cmp.Or(result.Failure, breach(metric, value))
			}
			result.Readings = append(result.Readings, reading)
		}
	}
	if result.Failure != "" {
		result.NoData = ""
	}
	return result
}

func (c Checker) ask(ctx context.Context, name string, query measure.Query, now time.Time) (value float64, err error) {
	ctx, span := c.Measurer.Tracer.Start(ctx, "query", trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(
		attribute.String("refit.check", name), attribute.StringSlice("refit.queries", []string{measure.Abridge(query.Text)})))
	defer func() { telemetry.End(span, err) }()
	return query.Server.Value(ctx, query.Text, now)
}

// queries lists a metric's. A built-in name, an inline query and a template each add one.
func (c Checker) queries(
	canary *flagger.Canary,
	provider string,
	metric flagger.Metric,
) (all []func(context.Context) (measure.Query, error)) {
	values, address := ValuesOf(canary, metric), cmp.Or(canary.Spec.MetricsServer, c.Server)
	if metric.Builtin() {
		all = append(all, func(context.Context) (query measure.Query, err error) {
			query.Text = seriesOf(provider, canary, c.Measurer.Own).query(metric.Name, values.Interval)
			// This query is Refit's own, and so may have its credentials.
			if address == "" {
				query.Server, err = c.Measurer.Own.Server()
			} else {
				query.Server, err = c.Measurer.Anonymous(address)
			}
			return query, err
		})
	}
	if metric.Query != "" {
		all = append(all, func(context.Context) (query measure.Query, err error) {
			if query.Text, err = querytemplate.Render(metric.Query, values); err == nil {
				query.Server, err = c.Measurer.Anonymous(address)
			}
			return query, err
		})
	}
	if metric.TemplateRef != nil {
		all = append(all, func(ctx context.Context) (measure.Query, error) {
			return c.Measurer.Template(ctx, canary.Namespace, *metric.TemplateRef, values)
		})
	}
	return all
}

// ValuesOf returns what a metric's query can refer to.
func ValuesOf(canary *flagger.Canary, metric flagger.Metric) querytemplate.Values {
	target := canary.Spec.TargetRef
	return querytemplate.Values{
		Name:       canary.Name,
		Namespace:  canary.Namespace,
		Target:     target.Name,
		Service:    canary.ServiceName(),
		Ingress:    ptr.Deref(canary.Spec.IngressRef, target).Name,
		Route:      ptr.Deref(canary.Spec.RouteRef, target).Name,
		Interval:   stages.Duration(metric.Interval, time.Minute),
		Variables:  metric.TemplateVariables,
		Trusted:    true,
		Candidates: []bus.PodSample{{Namespace: canary.Namespace}},
		CandidatePattern: PodPattern(
			target.Kind,
			target.Name,
		),
		StablePattern: PodPattern(target.Kind, target.Name+flagger.PrimarySuffix),
	}
}

// breach says how a value is out of a metric's range, or returns "".
func breach(metric flagger.Metric, value float64) string {
	bounds := ptr.Deref(metric.ThresholdRange, refit.ThresholdRange{})
	if threshold := ptr.Deref(metric.Threshold, 0); metric.ThresholdRange == nil && metric.Name == flagger.SuccessRate {
		bounds.Min = &threshold
	} else if metric.ThresholdRange == nil {
		bounds.Max = &threshold
	}
	switch {
	case bounds.Min != nil && value < *bounds.Min:
		return fmt.Sprintf("Metric %s is %.6g, but must be at least %g.", metric.Name, value, *bounds.Min)
	case bounds.Max != nil && value > *bounds.Max:
		return fmt.Sprintf("Metric %s is %.6g, but must be at most %g.", metric.Name, value, *bounds.Max)
	default:
		return ""
	}
}

// Vet returns an Unusable for a template that cannot be used. It reads only from the cache.
func (c Checker) Vet(ctx context.Context, canary *flagger.Canary) error {
	for _, metric := range canary.Spec.Analysis.Metrics {
		if metric.TemplateRef == nil {
			continue
		}
		var template flagger.MetricTemplate
		err := c.Measurer.Resolver.Get(ctx, canary.Namespace, "MetricTemplate", *metric.TemplateRef, &template)
		if kind := template.Spec.Provider.Type; err == nil && kind != "prometheus" {
			err = reference.Unusable{Reason: "ProviderNotSupported", Message: fmt.Sprintf(
				"MetricTemplate %s has the provider %s, and Refit supports only prometheus", template.Name, kind)}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
