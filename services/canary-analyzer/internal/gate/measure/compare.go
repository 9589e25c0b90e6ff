package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	"refit.dev/services/canary-analyzer/internal/gate/windows"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/conditions"
	"refit.dev/shared/promselector"
	"refit.dev/shared/telemetry"
)

// measureComparison reads the raw samples of the pods' counters, and has package windows count them.
//
// It does not ask Prometheus for a rate. A pod that is updated in place keeps its name and labels, so only the time of
// each sample tells which revision it belongs to.
func (m Measurer) measureComparison(ctx context.Context, request judge.Request, into *judge.Measurement) (err error) {
	compare := request.Check.Compare
	total, marked, err := m.selectors(compare, slices.Concat(request.Candidates, request.Stable))
	if err != nil {
		return err
	}
	length := request.To.Sub(request.From) + windows.Lookback
	markedQuery, totalQuery := marked.Over(length), total.Over(length)
	into.Queries = []string{markedQuery, totalQuery}

	ctx, span := m.Querier.StartSpan(ctx, request.Check.Name, into.Queries...)
	defer func() { telemetry.End(span, err) }()
	counters := windows.Counters{MarksGood: compare.Histogram != ""}
	counters.Marked, err = m.readSeries(ctx, markedQuery, request.To)
	if err != nil {
		return err
	}
	counters.Total, err = m.readSeries(ctx, totalQuery, request.To)
	if err != nil {
		return err
	}

	// Each of these mistakes would otherwise count as no errors, or as all errors.
	if !coversAny(counters.Total, request.Candidates) {
		const format = "no series of %s has a candidate pod in its labels %s and %s"
		return fmt.Errorf(format, total.Metric, m.Querier.Prometheus.NamespaceLabel, m.Querier.Prometheus.PodLabel)
	}
	if pod, found := counters.PodWithoutEdge(); found {
		return fmt.Errorf("in pod %s/%s, %s has no edge at %s", pod.Namespace, pod.Name, total.Metric, compare.Above)
	}
	if pod, found := counters.PodWithoutTotal(); found {
		const format = "in pod %s/%s, %s has a job or instance that %s lacks; both must come from one scrape"
		return fmt.Errorf(format, pod.Namespace, pod.Name, marked.Metric, total.Metric)
	}
	into.Windows, into.Cursor = windows.Split(request.Span, counters)
	return nil
}

// selectors returns a comparison's two series selectors, narrowed to these pods. marked selects the bad requests of a
// counter, or the good ones of a histogram: those in the bucket up to the edge.
func (m Measurer) selectors(
	compare *refit.Comparison,
	pods []bus.PodSample,
) (total, marked promselector.Selector, err error) {
	if compare.Histogram != "" {
		buckets, edge, err := m.buckets(compare, pods)
		total = buckets.Among(model.BucketLabel, "+Inf")
		marked = buckets.Among(model.BucketLabel, promselector.Spellings(edge)...)
		return total, marked, err
	}
	total, totalErr := promselector.Parse(compare.Total)
	marked, markedErr := promselector.Parse(compare.Bad)
	return m.narrow(total, pods), m.narrow(marked, pods), errors.Join(totalErr, markedErr)
}

// buckets selects all the buckets of a comparison's histogram in these pods, and parses the comparison's edge.
func (m Measurer) buckets(compare *refit.Comparison, pods []bus.PodSample) (promselector.Selector, float64, error) {
	histogram, parseErr := promselector.Parse(compare.Histogram)
	edge, edgeErr := histogram.Edge(compare.Above)
	histogram.Metric += "_bucket"
	return m.narrow(histogram, pods), edge, errors.Join(parseErr, edgeErr)
}

// narrow limits a selector to these pods. The query runs with the operator's credentials, so it must not be able to
// read another tenant's series.
func (m Measurer) narrow(selector promselector.Selector, pods []bus.PodSample) promselector.Selector {
	var namespaces, names []string
	for _, pod := range pods {
		namespaces = append(namespaces, pod.Namespace)
		names = append(names, pod.Name)
	}
	server := m.Querier.Prometheus
	return selector.Among(server.NamespaceLabel, namespaces...).Among(server.PodLabel, names...)
}

func coversAny(series []windows.Series, pods []bus.PodSample) bool {
	return slices.ContainsFunc(pods, func(pod bus.PodSample) bool {
		wanted := windows.Pod{Namespace: pod.Namespace, Name: pod.Name}
		return slices.ContainsFunc(series, func(one windows.Series) bool { return one.Pod == wanted })
	})
}

func (m Measurer) readSeries(ctx context.Context, query string, at time.Time) ([]windows.Series, error) {
	settings := m.Querier.Prometheus
	server, err := settings.Server()
	if err != nil {
		return nil, err
	}
	matrix, err := server.Samples(ctx, query, at)
	if err != nil {
		return nil, err
	}
	var all []windows.Series
	for _, stream := range matrix {
		label := func(name string) string { return string(stream.Metric[model.LabelName(name)]) }
		series := windows.Series{
			Pod:          windows.Pod{Namespace: label(settings.NamespaceLabel), Name: label(settings.PodLabel)},
			ScrapeTarget: label(model.JobLabel) + "/" + label(model.InstanceLabel),
		}
		for _, sample := range stream.Values {
			if value := float64(sample.Value); !math.IsNaN(value) {
				series.Samples = append(series.Samples, windows.Sample{At: int64(sample.Timestamp), Value: value})
			}
		}
		all = append(all, series)
	}
	return all, nil
}

// testHistogramEdge returns a StalledError if the pods have a comparison's histogram, and no bucket of it ends at the
// comparison's edge.
func (m Measurer) testHistogramEdge(
	ctx context.Context,
	compare *refit.Comparison,
	pods []bus.PodSample,
	now time.Time,
) error {
	if compare.Histogram == "" {
		return nil
	}
	buckets, wanted, parseErr := m.buckets(compare, pods)
	server, serverErr := m.Querier.Prometheus.Server()
	if err := errors.Join(parseErr, serverErr); err != nil {
		return err
	}
	vector, err := server.Vector(ctx, "count by (le) ("+buckets.String()+")", now)
	if err != nil {
		return err
	}
	var edges []float64
	for _, sample := range vector {
		edge, err := strconv.ParseFloat(string(sample.Metric[model.BucketLabel]), 64)
		if err == nil && !math.IsInf(edge, 0) {
			edges = append(edges, edge)
		}
	}
	if len(edges) == 0 || slices.Contains(edges, wanted) {
		return nil
	}
	return conditions.StalledError{
		Reason:  "CheckInvalid",
		Message: fmt.Sprintf("%s has no edge at %g; the nearest are %s", buckets.Metric, wanted, nearest(edges, wanted)),
	}
}

// nearest lists the few edges that are closest to the wanted one, in order.
func nearest(edges []float64, wanted float64) string {
	const shown = 4
	slices.SortFunc(edges, func(a, b float64) int { return cmp.Compare(math.Abs(a-wanted), math.Abs(b-wanted)) })
	var texts []string
	for _, edge := range slices.Sorted(slices.Values(edges[:min(len(edges), shown)])) {
		texts = append(texts, fmt.Sprint(edge))
	}
	return strings.Join(texts, ", ")
}
