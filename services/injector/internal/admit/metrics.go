package admit

import (
	"context"
	"net/http"
	"strings"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// latencyMetrics measures each webhook's latency by its outcome. controller-runtime's own metrics go by HTTP status,
// which is 200 for a denial and an internal error too.
type latencyMetrics struct {
	seconds *prometheus.HistogramVec
	clock   clock.PassiveClock
	log     logr.Logger
}

const (
	allowed = "allowed"
	denied  = "denied"
	failed  = "failed"
)

func newLatencyMetrics(registry prometheus.Registerer, clock clock.PassiveClock, log logr.Logger) latencyMetrics {
	seconds := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "refit_admission_duration_seconds",
		Help:    "How long admission takes, by webhook and by whether it allowed, denied or failed.",
		Buckets: []float64{.001, .005, .025, .1, .25, .5, 1, 2.5, 5},
	}, []string{"webhook", "outcome"})
	registry.MustRegister(seconds)
	return latencyMetrics{seconds, clock, log}
}

func (t latencyMetrics) webhook(path string, handler admission.Handler) *admission.Webhook {
	return &admission.Webhook{Handler: admission.HandlerFunc(timed(t, path, handler.Handle))}
}

// podWebhook measures all the webhooks for new pods under one label. It also puts a logger in the context, as
// admission.Webhook does for the others.
func (t latencyMetrics) podWebhook(answer podWebhook) podWebhook {
	return timed(t, FallbackPodsPath, func(ctx context.Context, request *podRequest) admission.Response {
		return answer(logr.NewContext(ctx, t.log), request)
	})
}

func timed[Request any](
	t latencyMetrics,
	path string,
	answer func(context.Context, Request) admission.Response,
) func(context.Context, Request) admission.Response {
	// Create every series at zero. Prometheus sees no rate in a series that first appears with a failure already
	// counted.
	series := map[string]prometheus.Observer{}
	for _, outcome := range []string{allowed, denied, failed} {
		series[outcome] = t.seconds.WithLabelValues(strings.TrimPrefix(path, "/"), outcome)
	}
	return func(ctx context.Context, request Request) admission.Response {
		started := t.clock.Now()
		// A panic leaves the outcome as failed.
		outcome := failed
		defer func() { series[outcome].Observe(t.clock.Since(started).Seconds()) }()
		response := answer(ctx, request)
		if response.Allowed {
			outcome = allowed
		} else if response.Result != nil && response.Result.Code < http.StatusInternalServerError {
			outcome = denied
		}
		return response
	}
}
