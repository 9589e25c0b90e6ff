package limits

import (
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"k8s.io/utils/ptr"

	"refit.dev/services/canary-analyzer/internal/metrics/prometheus"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/workload"
)

// random matches what Kubernetes adds to a name. It has no vowels, so it cannot be the word primary.
const random = "[bcdfghjklmnpqrstvwxz2456789]+"

// PodPattern matches the names of a workload's pods, and not those of its primary or of one with a longer name.
func PodPattern(kind, name string) string {
	pattern := strings.ReplaceAll(name, ".", "[.]") + "-" + random
	if kind == workload.Deployment {
		pattern += "-" + random
	}
	return pattern
}

// series says where a router's requests are counted.
type series struct {
	requests, status string
	// filters each select the canary's. Setups differ in which of them has any.
	filters []string
	// buckets is a histogram of durations, and mean the name of one that has only a sum and a count.
	buckets, mean string
	// perSecond is how many of its units make a second.
	perSecond float64
}

func seriesOf(provider string, canary *flagger.Canary, own *prometheus.Own) series {
	namespace, target := canary.Namespace, canary.Spec.TargetRef
	switch provider {
	case "istio":
		filter := fmt.Sprintf(
			`reporter="destination",destination_workload_namespace=%q,destination_workload=%q`,
			namespace,
			target.Name,
		)
		if target.Kind == "Service" {
			filter = fmt.Sprintf(
				`reporter="destination",destination_service_namespace=%q,destination_service_name=%q`,
				namespace,
				canary.CanaryService(),
			)
		}
		return series{
			requests:  "istio_requests_total",
			status:    "response_code",
			filters:   []string{filter},
			buckets:   "istio_request_duration_milliseconds_bucket",
			perSecond: 1000,
		}
	case "nginx":
		// Scraped through a ServiceMonitor, the Ingress's namespace is in the second label.
		ingress := fmt.Sprintf(`=%q,ingress=%q,canary!=""`, namespace, ptr.Deref(canary.Spec.IngressRef, target).Name)
		return series{
			requests:  "nginx_ingress_controller_requests",
			status:    "status",
			filters:   []string{"namespace" + ingress, "exported_namespace" + ingress},
			mean:      "nginx_ingress_controller_response_duration_seconds",
			perSecond: 1,
		}
	case "traefik":
		name := fmt.Sprintf(`=~%q`, namespace+"-"+canary.CanaryService()+"-[0-9a-zA-Z-]+@kubernetescrd")
		return series{
			requests:  "traefik_service_request_duration_seconds_count",
			status:    "code",
			filters:   []string{"service" + name, "exported_service" + name},
			buckets:   "traefik_service_request_duration_seconds_bucket",
			perSecond: 1,
		}
	}
	pods := PodPattern(target.Kind, target.Name)
	filters := []string{
		fmt.Sprintf(
			`kubernetes_namespace=%q,kubernetes_pod_name=~%q`,
			namespace,
			pods,
		),
		fmt.Sprintf(`%s=%q,%s=~%q`, own.NamespaceLabel, namespace, own.PodLabel, pods),
	}
	if target.Kind == "Service" {
		filters = []string{
			fmt.Sprintf(
				`kubernetes_namespace=%q,kubernetes_name=%q`,
				namespace,
				canary.CanaryService(),
			),
			fmt.Sprintf(`%s=%q,service=%q`, own.NamespaceLabel, namespace, canary.CanaryService()),
		}
	}
	return series{
		requests:  "http_request_duration_seconds_count",
		status:    "status",
		filters:   filters,
		buckets:   "http_request_duration_seconds_bucket",
		perSecond: 1,
	}
}

// query gives a percentage for the success rate, and milliseconds for the duration.
func (s series) query(metric string, interval time.Duration) string {
	rate := func(name, more string) string {
		rates := make([]string, len(s.filters))
		for i, filter := range s.filters {
			rates[i] = fmt.Sprintf("rate(%s{%s%s}[%s])", name, filter, more, model.Duration(interval))
		}
		return strings.Join(rates, " or ")
	}
	switch {
	// A canary that fails every request has no series of successes, and that is no lack of data.
	case metric == flagger.SuccessRate:
		return fmt.Sprintf(
			"100 * (sum(%s) or vector(0)) / sum(%s)",
			rate(s.requests, ","+s.status+`!~"5.*"`),
			rate(s.requests, ""),
		)
	case s.mean != "":
		return fmt.Sprintf("%g * sum(%s) / sum(%s)", 1000/s.perSecond, rate(s.mean+"_sum", ""), rate(s.mean+"_count", ""))
	default:
		return fmt.Sprintf("%g * histogram_quantile(0.99, sum by (le) (%s))", 1000/s.perSecond, rate(s.buckets, ""))
	}
}
