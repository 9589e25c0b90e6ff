package measure

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace/noop"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	"refit.dev/services/canary-analyzer/internal/metrics/prometheus"
	"refit.dev/services/canary-analyzer/internal/metrics/threshold"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

func TestErrorsFromAnotherScrapeAreNotTakenForNone(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		job, _, _ := strings.Cut(r.FormValue("query"), "_")
		fmt.Fprintf(w, `{"status":"success","data":{"resultType":"matrix","result":[
			{"metric":{"namespace":"shop","pod":"web","job":%q},"values":[[10,"0"],[20,"9000"]]}]}}`, job)
	}))
	defer server.Close()
	settings := &prometheus.Default{URL: server.URL, PodLabel: "pod", NamespaceLabel: "namespace"}
	m := Measurer{Querier: threshold.Querier{Prometheus: settings, Tracer: noop.Tracer{}}}
	for bad, refused := range map[string]bool{"app_errors": false, "proxy_errors": true} {
		request := judge.Request{Check: refit.Check{Compare: &refit.Comparison{Bad: bad, Total: "app_requests"}}}
		request.From, request.To, request.Interval = time.Unix(10, 0), time.Unix(20, 0), 10*time.Second
		request.Candidates = []bus.PodSample{{Namespace: "shop", Name: "web", ReadySince: time.Unix(1, 0)}}
		var measurement judge.Measurement
		err := m.measureComparison(t.Context(), request, &measurement)
		if (err != nil) != refused || (len(measurement.Windows) == 0) != refused {
			t.Errorf("%s: got %+v, %v", bad, measurement.Windows, err)
		}
	}
}
