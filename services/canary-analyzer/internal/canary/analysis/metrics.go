package analysis

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/utils/ptr"

	"refit.dev/services/canary-analyzer/internal/canary/stages"
	"refit.dev/services/canary-analyzer/internal/metrics"
	"refit.dev/services/canary-analyzer/internal/metrics/querytemplate"
	"refit.dev/services/canary-analyzer/internal/metrics/threshold"
	"refit.dev/services/canary-analyzer/internal/router"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

// checkMetrics adds a reading for each of the Canary's queries to the answer. A value that is out of range counts as a
// failure even if another query has no data.
func (r Runner) checkMetrics(
	ctx context.Context,
	canary *flagger.Canary,
	routedBy router.Router,
	answer *stages.Answer,
) {
	now := r.Clock.Now()
	for _, metric := range canary.Spec.Analysis.Metrics {
		for _, prepared := range r.queriesOf(ctx, canary, routedBy, metric) {
			reading := flagger.Reading{Name: metric.Name, Query: threshold.Abridge(prepared.query.Text)[0]}
			var value float64
			err := prepared.err
			if err == nil {
				value, err = r.Querier.Run(ctx, metric.Name, prepared.query, now)
			}
			if err != nil {
				reading.Problem = err.Error()
				answer.NoData = cmp.Or(answer.NoData, fmt.Sprintf("Metric %s has no data: %v.", metric.Name, err))
			} else {
				reading.Value = metrics.FormatValue(value)
				answer.Failure = cmp.Or(answer.Failure, outOfRange(metric, value))
			}
			answer.Readings = append(answer.Readings, reading)
		}
	}
	if answer.Failure != "" {
		answer.NoData = ""
	}
}

// preparedQuery is a query, or the error that keeps it from being sent.
type preparedQuery struct {
	query threshold.Query
	err   error
}

// queriesOf returns a metric's queries. As in Flagger, a built-in name, an inline query and a template each add one.
func (r Runner) queriesOf(
	ctx context.Context,
	canary *flagger.Canary,
	routedBy router.Router,
	metric flagger.Metric,
) []preparedQuery {
	values := TemplateValues(canary, metric)
	address := cmp.Or(canary.Spec.MetricsServer, r.MetricsServer)
	var all []preparedQuery
	if metric.Builtin() {
		own := r.Querier.Prometheus
		series := routedBy.RequestMetrics(canary, router.PodLabels{Namespace: own.NamespaceLabel, Pod: own.PodLabel})
		provider, err := r.providerForBuiltins(address)
		all = append(
			all,
			preparedQuery{threshold.Query{Provider: provider, Text: series.Query(metric.Name, values.Interval)}, err},
		)
	}
	if metric.Query != "" {
		text, renderErr := querytemplate.Render(metric.Query, values)
		provider, addressErr := r.Querier.PrometheusAt(address)
		all = append(all, preparedQuery{threshold.Query{Provider: provider, Text: text}, cmp.Or(renderErr, addressErr)})
	}
	if metric.TemplateRef != nil {
		query, err := r.Querier.FromTemplate(ctx, canary.Namespace, *metric.TemplateRef, values)
		all = append(all, preparedQuery{query, err})
	}
	return all
}

// providerForBuiltins may use the operator's credentials, because Refit wrote the built-in queries.
func (r Runner) providerForBuiltins(address string) (metrics.Provider, error) {
	if address == "" {
		return r.Querier.Prometheus.Server()
	}
	return r.Querier.PrometheusAt(address)
}

// TemplateValues returns what a metric's query can refer to.
func TemplateValues(canary *flagger.Canary, metric flagger.Metric) querytemplate.Values {
	target := canary.Spec.TargetRef
	return querytemplate.Values{
		Name:      canary.Name,
		Namespace: canary.Namespace,
		Target:    target.Name,
		Service:   canary.ServiceName(),
		Ingress:   ptr.Deref(canary.Spec.IngressRef, target).Name,
		Route:     ptr.Deref(canary.Spec.RouteRef, target).Name,
		Interval:  stages.Duration(metric.Interval, time.Minute),
		Variables: metric.TemplateVariables,
		Trusted:   true,
		// The pods are matched by pattern. This one sample only gives candidateNamespaces its value.
		Candidates:       []bus.PodSample{{Namespace: canary.Namespace}},
		CandidatePattern: router.PodNamePattern(target.Kind, target.Name),
		StablePattern:    router.PodNamePattern(target.Kind, target.Name+flagger.PrimarySuffix),
	}
}

// outOfRange says how a value is out of a metric's range, or returns "".
func outOfRange(metric flagger.Metric, value float64) string {
	allowed := rangeOf(metric)
	if allowed.Contains(value) {
		return ""
	}
	return fmt.Sprintf("Metric %s is %s, but must be %s.", metric.Name, metrics.FormatValue(value), allowed)
}

// rangeOf also reads Flagger's older field threshold, which is a minimum for the success rate and otherwise a maximum.
func rangeOf(metric flagger.Metric) refit.ThresholdRange {
	if metric.ThresholdRange != nil {
		return *metric.ThresholdRange
	}
	limit := ptr.Deref(metric.Threshold, 0)
	if metric.Name == flagger.SuccessRate {
		return refit.ThresholdRange{Min: &limit}
	}
	return refit.ThresholdRange{Max: &limit}
}

// CheckTemplates returns a StalledError if one of the Canary's MetricTemplates cannot be used. It sends no request.
func (r Runner) CheckTemplates(ctx context.Context, canary *flagger.Canary) error {
	for _, metric := range canary.Spec.Analysis.Metrics {
		if metric.TemplateRef == nil {
			continue
		}
		if _, err := r.Querier.FindTemplate(ctx, canary.Namespace, *metric.TemplateRef); err != nil {
			return err
		}
	}
	return nil
}
