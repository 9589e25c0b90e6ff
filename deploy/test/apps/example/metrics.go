package main

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// instrument returns next with its requests counted, and the handler that serves the counts.
func instrument(next http.Handler) (counted, metrics http.Handler) {
	requests := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "http_requests_total", Help: "Requests answered.",
	}, []string{"code"})
	// Flagger's built-in queries call this label status, which promhttp's own middleware cannot.
	durations := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "http_request_duration_seconds",
		Help:    "Time taken to answer.",
		Buckets: []float64{0.05, 0.1, 0.25, 0.5, 1, 2.5},
	}, []string{"status"})
	registry := prometheus.NewRegistry()
	registry.MustRegister(requests, durations)
	// Export the series at zero from the start. Prometheus cannot count the requests before a series' first sample.
	requests.WithLabelValues("200")
	durations.WithLabelValues("200")

	counted = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began, answer := time.Now(), &statusWriter{ResponseWriter: w, status: http.StatusOK}
		next.ServeHTTP(answer, r)
		code := strconv.Itoa(answer.status)
		requests.WithLabelValues(code).Inc()
		durations.WithLabelValues(code).Observe(time.Since(began).Seconds())
	})
	return counted, promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true})
}

type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap lets the proxy flush.
func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
