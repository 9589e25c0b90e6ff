package measure

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/prometheus/common/model"

	"refit.dev/services/canary-analyzer/internal/gate/windows"
)

// withRequestsAbove returns the requests of histograms, and those of them that are above the source's edge. totals and
// edges are the buckets of classic histograms that end at +Inf and at the edge.
func (s source) withRequestsAbove(
	totals, edges []windows.Series,
	native []*model.SampleStream,
	podOf func(model.Metric) string,
) (windows.Data, error) {
	data := windows.Data{Kind: windows.Share}
	edgeOf := map[model.Fingerprint]windows.Series{}
	for _, edge := range edges {
		edgeOf[withoutBucket(edge.Labels)] = edge
	}
	lacksEdge := map[string]bool{}
	for _, total := range totals {
		edge, found := edgeOf[withoutBucket(total.Labels)]
		if !found {
			lacksEdge[total.Pod] = true
			continue
		}
		data.Numerators = append(data.Numerators, windows.Subtract(total, edge))
		data.Denominators = append(data.Denominators, total)
	}

	classicPods := data.Pods()
	for _, stream := range native {
		pod := podOf(stream.Metric)
		if classicPods[pod] {
			continue
		}
		above, known := nativeAbove(stream, pod, s.edge)
		lacksEdge[pod] = lacksEdge[pod] || !known
		data.Numerators = append(data.Numerators, above)
		data.Denominators = append(data.Denominators, nativeSeries(stream, pod, nativeCount))
	}
	// Leaving such a pod out could hide the very requests that are slow.
	for _, pod := range slices.Sorted(maps.Keys(lacksEdge)) {
		if lacksEdge[pod] {
			return data, fmt.Errorf("in %s, %s has no edge at %g", pod, s.histogram.Metric, s.edge)
		}
	}
	return data, nil
}

func withoutBucket(labels model.Metric) model.Fingerprint {
	labels = labels.Clone()
	delete(labels, model.BucketLabel)
	return labels.Fingerprint()
}

func nativeSum(histogram *model.SampleHistogram) float64   { return float64(histogram.Sum) }
func nativeCount(histogram *model.SampleHistogram) float64 { return float64(histogram.Count) }

// nativeSeries makes a counter from one number of each sample of a native histogram.
func nativeSeries(stream *model.SampleStream, pod string, number func(*model.SampleHistogram) float64) windows.Series {
	series := windows.Series{Pod: pod, Labels: stream.Metric}
	for _, sample := range stream.Histograms {
		series.Samples = append(series.Samples, windows.Sample{At: int64(sample.Timestamp), Value: number(sample.Histogram)})
	}
	return series
}

// nativeAbove makes a counter of a native histogram's observations above an edge. A bucket that the edge falls within
// is divided in proportion. It reports false if that bucket has no upper bound.
// https://prometheus.io/docs/specs/native_histograms/
func nativeAbove(stream *model.SampleStream, pod string, edge float64) (windows.Series, bool) {
	known := true
	var previousWidth float64
	series := nativeSeries(stream, pod, func(histogram *model.SampleHistogram) float64 {
		var above, width float64
		for _, bucket := range histogram.Buckets {
			lower, upper := float64(bucket.Lower), float64(bucket.Upper)
			if lower >= edge {
				above += float64(bucket.Count)
			} else if upper > edge {
				width = upper - lower
				above += float64(bucket.Count) * (upper - edge) / width
			}
		}
		known = known && !math.IsInf(width, 0)
		// An app merges its buckets when it has too many. All its earlier observations are then divided differently, and the
		// counter jumps.
		merged := previousWidth != 0 && width != previousWidth
		previousWidth = width
		if merged {
			return math.NaN()
		}
		return above
	})
	return series, known
}
