package measure

import (
	"math"
	"testing"

	"github.com/prometheus/common/model"
)

func TestOneNativeSeriesWithoutTheEdgeIsEnoughToRefuse(t *testing.T) {
	upTo := func(upper float64) *model.SampleStream {
		buckets := model.HistogramBuckets{{Lower: 1, Upper: model.FloatString(upper), Count: 1}}
		return &model.SampleStream{
			Histograms: []model.SampleHistogramPair{{Histogram: &model.SampleHistogram{Count: 1, Buckets: buckets}}},
		}
	}
	native := []*model.SampleStream{upTo(math.Inf(1)), upTo(4)}
	if _, err := (source{edge: 2}).withRequestsAbove(
		nil,
		nil,
		native,
		func(model.Metric) string { return "new" },
	); err == nil {
		t.Error("the requests in a bucket with no upper bound count as fast")
	}
}
