package measure

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/spf13/pflag"
	"go.opentelemetry.io/otel/trace/noop"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	"refit.dev/services/canary-analyzer/internal/gate/windows"
	"refit.dev/services/canary-analyzer/internal/metrics/prometheus"
	"refit.dev/services/canary-analyzer/internal/metrics/querytemplate"
	"refit.dev/services/canary-analyzer/internal/metrics/threshold"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/conditions"
)

// stored is a series whose samples are ten seconds apart, from the time 1000.
type stored struct {
	labels string
	values []float64
}

// serve stands in for Prometheus' range selectors and label names.
func serve(t *testing.T, all ...stored) Measurer {
	t.Helper()
	promQL := parser.NewParser(parser.Options{})
	selected := func(selector string) (matrix model.Matrix) {
		matchers, err := promQL.ParseMetricSelector(regexp.MustCompile(`\[\w+\]$`).ReplaceAllString(selector, ""))
		if err != nil {
			t.Errorf("%s: %v", selector, err)
		}
		for _, series := range all {
			own, _ := promQL.ParseMetric(series.labels)
			if !slices.ContainsFunc(matchers, func(m *labels.Matcher) bool { return !m.Matches(own.Get(m.Name)) }) {
				matrix = append(matrix, streamOf(own, series.values))
			}
		}
		return matrix
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if selector := r.FormValue("match[]"); selector != "" {
			names := []model.LabelName{}
			for _, stream := range selected(selector) {
				names = slices.AppendSeq(names, maps.Keys(stream.Metric))
			}
			text, _ := json.Marshal(names)
			fmt.Fprintf(w, `{"status":"success","data":%s}`, text)
			return
		}
		text, _ := json.Marshal(selected(r.FormValue("query")))
		fmt.Fprintf(w, `{"status":"success","data":{"resultType":"matrix","result":%s}}`, text)
	}))
	t.Cleanup(server.Close)
	settings := &prometheus.Default{URL: server.URL, PodLabel: "pod", NamespaceLabel: "namespace"}
	return Measurer{Querier: threshold.Querier{Prometheus: settings, Tracer: noop.Tracer{}}}
}

func streamOf(own labels.Labels, values []float64) *model.SampleStream {
	stream := &model.SampleStream{Metric: model.Metric{}}
	own.Range(func(label labels.Label) { stream.Metric[model.LabelName(label.Name)] = model.LabelValue(label.Value) })
	for i, value := range values {
		at := model.TimeFromUnix(int64(1000 + 10*i))
		stream.Values = append(stream.Values, model.SamplePair{Timestamp: at, Value: model.SampleValue(value)})
	}
	return stream
}

// of is a series of a pod in the namespace shop, which gains so much in ten seconds.
func of(pod, metric, more string, gain float64) stored {
	return stored{fmt.Sprintf(`%s{namespace="shop",job="pods",pod=%q,%s}`, metric, pod, more), []float64{500, 500 + gain}}
}

func samples(name string, readySince int64) []bus.PodSample {
	return []bus.PodSample{{Namespace: "shop", Name: name, ReadySince: time.Unix(readySince, 0)}}
}

// measured describes the first measurement of a comparison between the pods new and old.
func measured(t *testing.T, m Measurer, compare refit.Comparison) string {
	t.Helper()
	got := m.measure(t.Context(), Scope{Values: querytemplate.Values{Target: "web"}}, judge.Request{
		Check: refit.Check{Compare: &compare},
		First: true,
		Span: windows.Span{
			From: time.Unix(1000, 0), To: time.Unix(1010, 0), Interval: 10 * time.Second,
			Candidates: samples("new", 1), Stable: samples("old", 1),
		},
	})
	if got.Problem != "" || len(got.Windows) != 1 {
		return got.Problem
	}
	workload := got.Windows[0].Workloads[0]
	var text []string
	for _, pod := range slices.Concat(workload.Candidate, workload.Stable) {
		text = append(text, fmt.Sprintf("%g/%g", pod.Sum, pod.Count))
	}
	return strings.Join(text, " against ")
}

func TestWhatAComparisonMeasures(t *testing.T) {
	m := serve(
		t,
		of(
			"new",
			"requests",
			`code="200"`,
			50,
		),
		of("new", "requests", `code="500"`, 50),
		of("old", "requests", `code="200"`, 90),
		of("new", "errors", "", 7),
		of("new", "proxy_errors", `instance="elsewhere"`, 7),
		of("new", "took_bucket", `le="1.0"`, 60),
		of("new", "took_bucket", `le="+Inf"`, 100),
		of(
			"old",
			"took_bucket",
			`le="1"`,
			89,
		),
		of("old", "took_bucket", `le="2"`, 90),
		of("old", "took_bucket", `le="+Inf"`, 90),
		of(
			"new",
			"took_sum",
			"",
			30,
		),
		of("new", "took_count", "", 100),
		of("old", "took_sum", "", 9),
		of("old", "took_count", "", 90),
		of("new", "queue", "", 3),
		of("old", "queue", "", -600),
		of("new", "renamed", `status="500"`, 90), of("old", "renamed", `code="200"`, 90),
		of("old", "lazy", `code="200"`, 90),
		stored{`up{namespace="shop",job="pods",pod="new"}`, []float64{1, 1}},
	)
	for want, compare := range map[string]refit.Comparison{
		"50/100 against 0/90":                       {Bad: `requests{code=~"5.."}`, Total: "requests"},
		"7/100 against 0/90":                        {Bad: "errors", Total: `requests{path!="/metrics"}`},
		"40/100 against 1/90":                       {Histogram: "took", Above: "1"},
		"30/100 against 9/90":                       {Mean: "took"},
		"5/1 against 9/1":                           {Rate: `requests{code="200"}`},
		"550/1 against 590/1":                       {Gauge: `requests{code="200"}`},
		"0/0 against 0/90":                          {Bad: `lazy{code="500"}`, Total: "lazy"},
		"in shop/new, took has no edge at 2":        {Histogram: "took", Above: "2"},
		"lacks the label code that the stable pods": {Bad: `renamed{code="500"}`, Total: "renamed"},
		"503/1":                                {Gauge: "queue"},
		"no series of request for the rollout": {Bad: `request{code=~"5.."}`, Total: "requests"},
		"no series of requests has the label status": {Bad: `requests{status=~"5.."}`, Total: "requests"},
		"has the label result":                       {Bad: `requests{result!="ok"}`, Total: "requests"},
		"both must come from one scrape":             {Bad: "proxy_errors", Total: "requests"},
		"most requests to the stable pods count":     {Bad: `requests{code!="OK"}`, Total: "requests"},
	} {
		if got := measured(t, m, compare); !strings.Contains(got, want) {
			t.Errorf("%+v:\ngot  %s\nwant %s", compare, got, want)
		}
	}
}

func TestSidesAreToldApartByALabel(t *testing.T) {
	proxied := func(proxy, namespace, workload, code string, gain float64) stored {
		const format = `proxied{instance=%q,to_namespace=%q,to=%q,code=%q}`
		return stored{fmt.Sprintf(format, proxy, namespace, workload, code), []float64{500, 500 + gain}}
	}
	m := serve(t,
		proxied("a", "shop", "web", "200", 8), proxied("b", "shop", "web", "200", 8), proxied("b", "shop", "web", "500", 4),
		proxied("a", "shop", "web-primary", "200", 80), proxied("a", "other", "web", "200", 1000),
	)
	for want, sides := range map[string]refit.Sides{
		"4/20 against 0/80": {Candidate: "{{ target }}", Stable: "{{ target }}-primary"},
		"matches both":      {Candidate: "web.*", Stable: "web-primary"},
		"are not valid":     {Candidate: "web)|(.*", Stable: "("},
	} {
		sides.Label, sides.NamespaceLabel = "to", "to_namespace"
		compare := refit.Comparison{Bad: `proxied{code="500"}`, Total: "proxied", Sides: &sides}
		if got := measured(t, m, compare); !strings.Contains(got, want) {
			t.Errorf("%+v:\ngot  %s\nwant %s", sides, got, want)
		}
	}
}

func TestTheOperatorsLoginGoesOnlyWithALabelThatIsKnownToBeANamespace(t *testing.T) {
	token := filepath.Join(t.TempDir(), "token")
	settings, flags := &prometheus.Default{}, pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.AddFlags(flags)
	if err := errors.Join(
		os.WriteFile(token, []byte("secret"), 0o600),
		flags.Set("prometheus-token-file", token),
	); err != nil {
		t.Fatal(err)
	}
	m := Measurer{Querier: threshold.Querier{Prometheus: settings}}
	for label, want := range map[string]string{
		"destination_workload_namespace": "secret", "namespace": "secret", "env": "", "": "",
	} {
		at, err := m.targetOfSides(Scope{}, judge.Request{}, &refit.Sides{Label: "to", NamespaceLabel: label})
		if err != nil || at.server.Token != want {
			t.Errorf("%q: got the token %q, %v", label, at.server.Token, err)
		}
	}
}

func TestAMisspeltNameIsReportedBeforeAnyPodChanges(t *testing.T) {
	m := serve(t, of("old", "requests", `code="200"`, 90))
	misspelt := refit.Check{Compare: &refit.Comparison{Bad: `request{code="500"}`, Total: "requests"}}
	unknown := refit.Check{Compare: &refit.Comparison{Gauge: "queue"}}
	dryRun := misspelt
	dryRun.DryRun = true
	for name, c := range map[string]struct {
		check      refit.Check
		readySince int64
		stalled    bool
	}{
		"the bad requests' metric":             {misspelt, 1000, true},
		"a metric that old pods lack":          {unknown, 1, true},
		"one of pods that are not scraped yet": {unknown, 1000, false},
		"a dry run":                            {dryRun, 1, false},
	} {
		spec := &refit.GateSpec{Checks: []refit.Check{c.check}}
		err := m.TestChecks(t.Context(), Scope{}, spec, samples("old", c.readySince), time.Unix(1010, 0))
		if conditions.IsStalled(err) != c.stalled {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestWhenUpShowsThatAPodServesNothing(t *testing.T) {
	for values, want := range map[string]bool{
		"0001": true, "1110": true, "000": false, "10000000000": true, "100000": false,
	} {
		var up []model.SamplePair
		for i, value := range values {
			up = append(up, model.SamplePair{
				Timestamp: model.TimeFromUnix(int64(30 * i)),
				Value:     model.SampleValue(value - '0'),
			})
		}
		if got := showsSilence(up, time.Unix(0, 0), time.Unix(int64(30*len(values)), 0)); got != want {
			t.Errorf("%s: got %t", values, got)
		}
	}
}
