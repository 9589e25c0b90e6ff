package realservers

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	promclient "github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// A pod serves a batch of requests before each scrape, so its traffic does not depend on the clock. Each request takes
// one of two times, in seconds.
const (
	batch      = 100
	fast, slow = 0.25, 1.5
)

// exporter is one pod. With no slowPerBatch it serves no requests, and has no series.
type exporter struct {
	name         string
	slowPerBatch int
	// failsPerBatch may be raised later. The series of errors is created with the first one.
	failsPerBatch atomic.Int64
	address       string
}

func (e *exporter) start(t *testing.T) {
	requests := promclient.NewCounterVec(promclient.CounterOpts{Name: "requests_total"}, []string{"code"})
	classic := promclient.NewHistogramVec(promclient.HistogramOpts{Name: "classic_seconds", Buckets: []float64{1, 2}}, nil)
	// With this factor the buckets' edges are the powers of two.
	native := promclient.NewHistogramVec(
		promclient.HistogramOpts{Name: "native_seconds", NativeHistogramBucketFactor: 2},
		nil,
	)
	registry := promclient.NewRegistry()
	registry.MustRegister(requests, classic, native)
	serveBatch := func() {
		if e.slowPerBatch == 0 {
			return
		}
		fails := int(e.failsPerBatch.Load())
		for i := range batch {
			code, seconds := "200", fast
			if i < fails {
				code = "500"
			}
			if i < e.slowPerBatch {
				seconds = slow
			}
			requests.WithLabelValues(code).Inc()
			classic.WithLabelValues().Observe(seconds)
			native.WithLabelValues().Observe(seconds)
		}
	}
	// The counters start high, as those of a pod that has run for a while.
	for range 500 {
		serveBatch()
	}
	var oneAtATime sync.Mutex
	metrics := promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		serveBatch()
		metrics.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	e.address = server.Listener.Addr().String()
}
