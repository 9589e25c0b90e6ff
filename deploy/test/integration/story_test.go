package integration

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/story"
	"refit.dev/deploy/test/stack/embedded"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	"refit.dev/shared/bus"
)

func TestMainJob(t *testing.T) {
	spans := newSpanSink(t)
	r := startRig(
		t,
		embedded.Options{
			ShortLease: true,
			Env:        []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + spans.URL, "OTEL_BSP_SCHEDULE_DELAY=200"},
		},
	)
	must(t, story.Play(t.Context(), r.Cluster, t.Output()))

	t.Run("the rollback is one trace, named in status and in the logs", func(t *testing.T) {
		var set kruise.SidecarSet
		must(t, r.Get(t.Context(), client.ObjectKey{Name: proxy}, &set))
		trace := strings.Split(set.Status.TraceParent, "-")[1]
		eventually(t, func(context.Context) error {
			return says(spans.of(trace), "refit-sidecar-upgrader: rollout", "refit-sidecar-upgrader: send progress",
				"refit-canary-analyzer: judge", "refit-sidecar-upgrader: update pods")
		})
		for _, name := range []bus.Service{bus.SidecarUpgrader, bus.CanaryAnalyzer} {
			log, err := os.ReadFile(r.stack.Service(name).LogPath)
			must(t, err, equal("the trace being in the log of "+string(name), strings.Contains(string(log), trace), true))
		}
	})
	t.Run("every service exports spans", func(t *testing.T) {
		eventually(t, func(context.Context) error {
			return says(spans.of(""), "refit-injector: inject", "refit-injector: admit Deployment",
				"refit-inplace-updater: update pods")
		})
	})
	t.Run("metrics count what happened", func(t *testing.T) {
		for name, lines := range map[bus.Service][]string{
			bus.Injector: {`refit_injections_total{outcome="Injected",sidecarset="proxy"} 7`},
			bus.SidecarUpgrader: {
				`refit_pod_updates_total{kind="SidecarSet"} 14`, `phase="RolledBack",rollout="proxy",rollout_namespace=""} 1`,
			},
			bus.InPlaceUpdater: {`refit_pod_updates_total{kind="InPlaceRollout"} 7`},
			bus.CanaryAnalyzer: {
				`refit_gate_runs_total{kind="SidecarSet",phase="Rejected"} 1`,
				`refit_gate_runs_total{kind="InPlaceRollout",phase="Promoted"} 1`,
			},
		} {
			r.awaitMetrics(t, name, append(lines, "refit_bus_connected 1", "refit_build_info")...)
		}
	})
	t.Run("at rest nothing is written but leases", func(t *testing.T) {
		for _, name := range bus.Services() {
			r.awaitSilence(t, name)
		}
	})
}

// awaitSilence waits until a service has renewed its lease ten times with no other request.
func (r *rig) awaitSilence(t *testing.T, name bus.Service) {
	t.Helper()
	var renewals, others int
	eventually(t, func(ctx context.Context) error {
		puts, rest := requests(r.metrics(ctx, name))
		if rest != others || renewals == 0 {
			renewals, others = puts, rest
		}
		return equal("ten quiet renewals by "+string(name), puts >= renewals+10, true)
	})
}

// requests counts a service's PUTs, which only leases use, and its other writes.
func requests(metrics string) (puts, others int) {
	for line := range strings.Lines(metrics) {
		if !strings.HasPrefix(line, "rest_client_requests_total{") {
			continue
		}
		count, _ := strconv.Atoi(strings.TrimSpace(line[strings.LastIndex(line, " "):]))
		if strings.Contains(line, `method="PUT"`) {
			puts += count
		} else {
			others += count
		}
	}
	return puts, others
}

// metrics returns what a service exports, or the error in fetching it.
func (r *rig) metrics(ctx context.Context, name bus.Service) string {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet,
		"http://"+r.stack.Service(name).MetricsAddress+"/metrics", nil)
	if err != nil {
		return err.Error()
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return string(text)
}

// awaitMetrics waits for lines in a service's metrics, which count a change only once it is stored.
func (r *rig) awaitMetrics(t *testing.T, name bus.Service, lines ...string) {
	t.Helper()
	eventually(t, func(ctx context.Context) error { return says(r.metrics(ctx, name), lines...) })
}

// spanSink receives OTLP over HTTP.
type spanSink struct {
	*httptest.Server
	mu    sync.Mutex
	spans map[string][]string
}

func newSpanSink(t *testing.T) *spanSink {
	t.Helper()
	sink := &spanSink{spans: map[string][]string{}}
	sink.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var export collector.ExportTraceServiceRequest
		body, err := io.ReadAll(request.Body)
		if err := errors.Join(err, proto.Unmarshal(body, &export)); err != nil {
			t.Errorf("an export did not decode: %v", err)
		}
		sink.add(&export)
	}))
	t.Cleanup(sink.Close)
	return sink
}

func (s *spanSink) add(export *collector.ExportTraceServiceRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, resource := range export.GetResourceSpans() {
		service := ""
		for _, attribute := range resource.GetResource().GetAttributes() {
			if attribute.GetKey() == "service.name" {
				service = attribute.GetValue().GetStringValue()
			}
		}
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				for _, trace := range []string{"", fmt.Sprintf("%x", span.GetTraceId())} {
					s.spans[trace] = append(s.spans[trace], service+": "+span.GetName())
				}
			}
		}
	}
}

// of lists the kinds of span in one trace, or in all if trace is empty.
func (s *spanSink) of(trace string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(s.spans[trace]))), ", ")
}
