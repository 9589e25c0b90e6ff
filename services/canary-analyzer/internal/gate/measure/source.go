package measure

import (
	"cmp"
	"errors"

	"github.com/prometheus/common/model"

	"refit.dev/services/canary-analyzer/internal/gate/windows"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/promselector"
)

// source says which series a comparison reads.
type source struct {
	kind windows.Kind
	// numerator and denominator select floats. A gauge or a rate has no denominator.
	numerator, denominator promselector.Selector
	// histogram is set for a classic or a native histogram. With the kind Share, requests above edge are bad.
	histogram promselector.Selector
	edge      float64
}

func sourceOf(compare *refit.Comparison) (source, error) {
	switch {
	case compare.Gauge != "":
		gauge, err := promselector.Parse(compare.Gauge)
		return source{kind: windows.Gauge, numerator: gauge}, err
	case compare.Rate != "":
		counter, err := promselector.Parse(compare.Rate)
		return source{kind: windows.Rate, numerator: counter}, err
	case compare.Mean != "":
		histogram, err := promselector.Parse(compare.Mean)
		sum, count := histogram.WithSuffix("_sum"), histogram.WithSuffix("_count")
		return source{kind: windows.Mean, numerator: sum, denominator: count, histogram: histogram}, err
	case compare.Histogram != "":
		histogram, parseErr := promselector.Parse(compare.Histogram)
		edge, edgeErr := histogram.Edge(compare.Above)
		all := histogram.WithSuffix("_bucket").Among(model.BucketLabel, "+Inf")
		return source{kind: windows.Share, denominator: all, histogram: histogram, edge: edge}, errors.Join(parseErr, edgeErr)
	default:
		bad, badErr := promselector.Parse(compare.Bad)
		total, totalErr := promselector.Parse(compare.Total)
		return source{kind: windows.Share, numerator: bad, denominator: total}, errors.Join(badErr, totalErr)
	}
}

func (s source) isHistogram() bool { return s.histogram.Metric != "" }

// countsBuckets reports whether the source is a histogram with an edge.
func (s source) countsBuckets() bool { return s.isHistogram() && s.kind == windows.Share }

// selector selects all the source's series. They are read in one request, because an address can lead to several
// replicas of Prometheus. Bad requests from one replica and all requests from another would not fit together.
func (s source) selector() promselector.Selector {
	switch {
	case s.countsBuckets():
		// A native histogram has no le.
		edges := append(promselector.Spellings(s.edge), "+Inf", "")
		return promselector.Union(s.histogram.WithSuffix("_bucket"), s.histogram).Among(model.BucketLabel, edges...)
	case s.isHistogram():
		return promselector.Union(s.numerator, s.denominator, s.histogram).Among(model.QuantileLabel, "")
	case s.kind == windows.Share:
		return promselector.Union(s.denominator, s.numerator)
	default:
		return s.numerator
	}
}

// name is the metric to name in a message.
func (s source) name() string {
	return cmp.Or(s.histogram.Metric, s.denominator.Metric, s.numerator.Metric)
}

// sort divides a reply's series into numerators and denominators. podOf gives the pod or the side of each.
func (s source) sort(matrix model.Matrix, podOf func(model.Metric) string) (windows.Data, error) {
	data := windows.Data{Kind: s.kind}
	var native []*model.SampleStream
	var edges []windows.Series
	for _, stream := range matrix {
		series := floatsOf(stream, podOf(stream.Metric))
		if s.isHistogram() && s.histogram.Selects(stream.Metric) && len(stream.Histograms) > 0 {
			native = append(native, stream)
		}
		if len(series.Samples) == 0 {
			continue
		}
		isDenominator := s.denominator.Metric != "" && s.denominator.Selects(stream.Metric)
		if isDenominator {
			data.Denominators = append(data.Denominators, series)
		}
		if s.numerator.Metric != "" && s.numerator.Selects(stream.Metric) {
			data.Numerators = append(data.Numerators, series)
		}
		if s.countsBuckets() && !isDenominator && stream.Metric[model.BucketLabel] != "" {
			edges = append(edges, series)
		}
	}
	// An app may export a histogram in both forms. The classic one is then used, since its edge is exact.
	if s.countsBuckets() {
		return s.withRequestsAbove(data.Denominators, edges, native, podOf)
	}
	return withNativeMeans(data, native, podOf), nil
}

// withNativeMeans adds the sums and counts of native histograms, for the pods that have no classic one.
func withNativeMeans(data windows.Data, native []*model.SampleStream, podOf func(model.Metric) string) windows.Data {
	classicPods := data.Pods()
	for _, stream := range native {
		if pod := podOf(stream.Metric); !classicPods[pod] {
			data.Numerators = append(data.Numerators, nativeSeries(stream, pod, nativeSum))
			data.Denominators = append(data.Denominators, nativeSeries(stream, pod, nativeCount))
		}
	}
	return data
}

func floatsOf(stream *model.SampleStream, pod string) windows.Series {
	series := windows.Series{Pod: pod, Labels: stream.Metric, Samples: make([]windows.Sample, 0, len(stream.Values))}
	for _, sample := range stream.Values {
		series.Samples = append(series.Samples, windows.Sample{At: int64(sample.Timestamp), Value: float64(sample.Value)})
	}
	return series
}
