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
	"refit.dev/services/canary-analyzer/internal/reference"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/promselector"
)

// selectors returns a comparison's two, narrowed to these pods.
func (m Measurer) selectors(
	compare *refit.Comparison,
	pods []bus.PodSample,
) (total, marked promselector.Selector, err error) {
	if compare.Histogram != "" {
		buckets, edge, err := m.buckets(compare, pods)
		return buckets.Among(
				model.BucketLabel,
				"+Inf",
			), buckets.Among(
				model.BucketLabel,
				promselector.Spellings(edge)...), err
	}
	total, totalErr := promselector.Parse(compare.Total)
	marked, markedErr := promselector.Parse(compare.Bad)
	return m.confine(total, pods), m.confine(marked, pods), errors.Join(totalErr, markedErr)
}

func (m Measurer) buckets(compare *refit.Comparison, pods []bus.PodSample) (promselector.Selector, float64, error) {
	histogram, parseErr := promselector.Parse(compare.Histogram)
	edge, edgeErr := histogram.Edge(compare.Above)
	histogram.Metric += "_bucket"
	return m.confine(histogram, pods), edge, errors.Join(parseErr, edgeErr)
}

func (m Measurer) confine(s promselector.Selector, pods []bus.PodSample) promselector.Selector {
	var namespaces, names []string
	for _, pod := range pods {
		namespaces, names = append(namespaces, pod.Namespace), append(names, pod.Name)
	}
	return s.Among(m.Own.NamespaceLabel, namespaces...).Among(m.Own.PodLabel, names...)
}

func (m Measurer) compare(ctx context.Context, request judge.Request, measurement *judge.Measurement) error {
	compare := request.Check.Compare
	total, marked, err := m.selectors(compare, slices.Concat(request.Candidates, request.Stable))
	if err != nil {
		return err
	}
	span := request.To.Sub(request.From) + windows.Lookback
	measurement.Queries = []string{marked.Over(span), total.Over(span)}
	server, err := m.Own.Server()
	if err != nil {
		return err
	}
	var found [2][]windows.Series
	for i, query := range measurement.Queries {
		matrix, err := server.Samples(ctx, query, request.To)
		if err != nil {
			return err
		}
		found[i] = m.series(matrix)
	}
	counters := windows.Counters{Marked: found[0], Total: found[1], MarksGood: compare.Histogram != ""}
	if !slices.ContainsFunc(
		counters.Total,
		func(series windows.Series) bool { return among(request.Candidates, series.Pod) },
	) {
		return fmt.Errorf(
			"no series of %s has a candidate pod in its labels %s and %s",
			total.Metric,
			m.Own.NamespaceLabel,
			m.Own.PodLabel,
		)
	}
	if pod, lacks := counters.LacksEdge(); lacks {
		return fmt.Errorf("in pod %s/%s, %s has no edge at %s", pod.Namespace, pod.Name, total.Metric, compare.Above)
	}
	if pod, unpaired := counters.Unpaired(); unpaired {
		return fmt.Errorf(
			"in pod %s/%s, %s has a job or instance that %s lacks; both must come from one scrape",
			pod.Namespace,
			pod.Name,
			marked.Metric,
			total.Metric,
		)
	}
	measurement.Windows, measurement.Cursor = windows.Split(request.Span, counters)
	return nil
}

func among(pods []bus.PodSample, pod windows.Pod) bool {
	return slices.ContainsFunc(
		pods,
		func(sample bus.PodSample) bool { return sample.Namespace == pod.Namespace && sample.Name == pod.Name },
	)
}

func (m Measurer) series(matrix model.Matrix) []windows.Series {
	all := make([]windows.Series, len(matrix))
	for i, stream := range matrix {
		label := func(name string) string { return string(stream.Metric[model.LabelName(name)]) }
		all[i] = windows.Series{
			Pod: windows.Pod{
				Namespace: label(m.Own.NamespaceLabel),
				Name:      label(m.Own.PodLabel),
			},
			Target: label(model.JobLabel) + "/" + label(model.InstanceLabel),
		}
		for _, sample := range stream.Values {
			if !math.IsNaN(float64(sample.Value)) {
				all[i].Samples = append(all[i].Samples, windows.Sample{At: int64(sample.Timestamp), Value: float64(sample.Value)})
			}
		}
	}
	return all
}

// vetEdge returns an Unusable if the pods have a comparison's histogram, and it lacks the edge.
func (m Measurer) vetEdge(ctx context.Context, compare *refit.Comparison, pods []bus.PodSample, now time.Time) error {
	if compare.Histogram == "" {
		return nil
	}
	buckets, wanted, err := m.buckets(compare, pods)
	server, serverErr := m.Own.Server()
	if err := errors.Join(err, serverErr); err != nil {
		return err
	}
	vector, err := server.Vector(ctx, "count by (le) ("+buckets.String()+")", now)
	var edges []float64
	for _, sample := range vector {
		if edge, err := strconv.ParseFloat(string(sample.Metric[model.BucketLabel]), 64); err == nil && !math.IsInf(edge, 0) {
			edges = append(edges, edge)
		}
	}
	if len(edges) == 0 || slices.Contains(edges, wanted) {
		return err
	}
	slices.SortFunc(edges, func(a, b float64) int { return cmp.Compare(math.Abs(a-wanted), math.Abs(b-wanted)) })
	nearest := strings.Trim(fmt.Sprint(slices.Sorted(slices.Values(edges[:min(len(edges), 4)]))), "[]")
	return reference.Unusable{
		Reason: "CheckInvalid",
		Message: fmt.Sprintf(
			"%s has no edge at %g; the nearest are %s",
			buckets.Metric,
			wanted,
			strings.ReplaceAll(nearest, " ", ", "),
		),
	}
}
