package traefik

import (
	"fmt"
	"time"

	"refit.dev/services/canary-analyzer/internal/router"
	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// requestMetrics are those that Traefik keeps for the canary's Service.
func requestMetrics(canary *flagger.Canary, _ router.PodLabels) router.RequestMetrics {
	// Traefik names a backend <namespace>-<Service>-<port>@kubernetescrd.
	name := canary.Namespace + "-" + canary.CanaryService() + "-[0-9a-zA-Z-]+@kubernetescrd"
	matchers := fmt.Sprintf(`service=~%q`, name)
	return router.RequestMetrics{
		Counter:     "traefik_service_request_duration_seconds_count",
		StatusLabel: "code",
		// A ServiceMonitor sets service to Traefik's own, and Prometheus renames the label that was there.
		Matchers:  []string{matchers, "exported_" + matchers},
		Histogram: "traefik_service_request_duration_seconds",
		Unit:      time.Second,
	}
}
