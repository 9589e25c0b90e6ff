package jaegerserver_test

import (
	"context"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"k8s.io/apimachinery/pkg/util/wait"

	"refit.dev/deploy/test/stack/jaegerserver"
	"refit.dev/deploy/test/toolchain"
	"refit.dev/deploy/test/toolchain/toolchaintest"
	"refit.dev/shared/telemetry"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, ui string) *jaegerserver.Server {
	t.Helper()
	tools, err := toolchain.Open(t.Output())
	must(t, err)
	server, err := jaegerserver.Start(t.Context(), jaegerserver.Options{
		Tools: tools,
		UI:    ui,
		Log:   filepath.Join(t.TempDir(), "log"),
	})
	must(t, err)
	t.Cleanup(server.Stop)
	return server
}

func TestSpansSentByOTLPAreReadBack(t *testing.T) {
	server := start(t, "")
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.OTLPEndpoint())
	provider, err := telemetry.NewTracerProvider(t.Context(), "sender", "1")
	must(t, err)
	ctx, parent := provider.Tracer("test").Start(t.Context(), "parent")
	id := parent.SpanContext().TraceID().String()
	if spans, err := server.Trace(ctx, id); err == nil {
		t.Errorf("a trace that was never sent has the spans %v", spans)
	}
	_, child := provider.Tracer("test").Start(ctx, "child")
	child.SetAttributes(attribute.String("pod", "web-0"), attribute.Int("pods", 3))
	child.End()
	parent.End()
	must(t, provider.Shutdown(ctx))

	spans := map[string]jaegerserver.Span{}
	must(
		t,
		wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			found, _ := server.Trace(ctx, id)
			for _, span := range found {
				spans[span.Name] = span
			}
			return len(spans) == 2, nil
		}),
	)
	if got := spans["parent"]; got.Service != "sender" || got.Parent != "" ||
		got.ID != parent.SpanContext().SpanID().String() {
		t.Errorf("the parent is %+v", got)
	}
	got := spans["child"]
	if got.Parent != spans["parent"].ID || got.Attributes["pod"] != "web-0" || got.Attributes["pods"] != "3" {
		t.Errorf("the child is %+v", got)
	}
}

func TestTheWebPagesComeWithTheirScriptsAndStyles(t *testing.T) {
	tools, err := toolchain.Open(t.Output())
	must(t, err)
	ui, err := tools.JaegerUI(t.Context())
	toolchaintest.Require(t, err)
	server := start(t, ui)

	page := get(t, server.TraceURL("1"))
	assets := regexp.MustCompile(`"\.(/static/[^"]+)"`).FindAllStringSubmatch(page, -1)
	if !strings.Contains(page, "jaeger-ui-root") || len(assets) == 0 {
		t.Fatalf("this is not Jaeger's page: %s", page)
	}
	for _, asset := range assets {
		if text := get(t, server.URL+asset[1]); len(text) < 1000 || strings.HasPrefix(text, "\x1f\x8b") {
			t.Errorf("%s is empty or still compressed", asset[1])
		}
	}
}

func get(t *testing.T, url string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s answered %s", url, response.Status)
	}
	return string(body)
}
