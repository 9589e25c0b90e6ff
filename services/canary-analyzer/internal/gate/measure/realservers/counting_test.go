package realservers

import (
	"slices"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace/noop"

	"refit.dev/deploy/test/toolchain"
	"refit.dev/services/canary-analyzer/internal/gate/judge"
	"refit.dev/services/canary-analyzer/internal/gate/measure"
	"refit.dev/services/canary-analyzer/internal/gate/windows"
	"refit.dev/services/canary-analyzer/internal/metrics/prometheus"
	"refit.dev/services/canary-analyzer/internal/metrics/threshold"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/conditions"
)

const failed, all = `requests_total{code="500"}`, "requests_total"

// comparison is a check, with the sum that it should give for a pod that had these failed and total requests.
type comparison struct {
	compare refit.Comparison
	sum     func(pod *exporter, requests refit.Amount) float64
}

func comparisons(program toolchain.Program) map[string]comparison {
	failures := func(_ *exporter, requests refit.Amount) float64 { return requests.Sum }
	slowOnes := func(pod *exporter, requests refit.Amount) float64 {
		return requests.Count * float64(pod.slowPerBatch) / batch
	}
	seconds := func(pod *exporter, requests refit.Amount) float64 {
		return fast*requests.Count + (slow-fast)*slowOnes(pod, requests)
	}
	sides := &refit.Sides{Label: "pod", Candidate: "new", Stable: "old-.*", NamespaceLabel: "namespace"}
	list := map[string]comparison{
		"errors":        {refit.Comparison{Bad: failed, Total: all}, failures},
		"sides":         {refit.Comparison{Bad: failed, Total: all, Sides: sides}, failures},
		"classic above": {refit.Comparison{Histogram: "classic_seconds", Above: "1s"}, slowOnes},
		"classic mean":  {refit.Comparison{Mean: "classic_seconds"}, seconds},
	}
	if program == toolchain.Prometheus3 {
		list["native above"] = comparison{refit.Comparison{Histogram: "native_seconds", Above: "1s"}, slowOnes}
		list["native mean"] = comparison{refit.Comparison{Mean: "native_seconds"}, seconds}
		// The slow requests are in the bucket from 1 to 2, and three quarters of that are above the edge.
		list["native above, inside a bucket"] = comparison{
			refit.Comparison{Histogram: "native_seconds", Above: "1250ms"},
			func(pod *exporter, requests refit.Amount) float64 { return 0.75 * slowOnes(pod, requests) },
		}
	}
	return list
}

func TestCountingOnRealPrometheus(t *testing.T) {
	for _, program := range []toolchain.Program{toolchain.Prometheus, toolchain.Prometheus3} {
		t.Run(string(program), func(t *testing.T) {
			t.Parallel()
			r := startRig(t, program)
			spans := r.playTraffic(t)
			for name, at := range r.topologies {
				t.Run(name, func(t *testing.T) { r.testTopology(t, at, spans) })
			}
			t.Run("a remote read that is down gives no data", func(t *testing.T) {
				must(t, r.scrapers[1].server.Stop(t.Context()))
				got := measureOnce(t, r.topologies["merged"], refit.Comparison{Bad: failed, Total: all}, spans[0], false)
				if got.Problem == "" || len(got.Windows) > 0 {
					t.Errorf("got %+v", got)
				}
			})
		})
	}
}

// playTraffic returns two spans of one window each. The pod new has its first error within the first.
func (r *rig) playTraffic(t *testing.T) (spans []windows.Span) {
	start := time.Now()
	ready := func(names ...string) (pods []bus.PodSample) {
		for _, name := range names {
			pods = append(pods, bus.PodSample{Namespace: "shop", Name: name, Workload: "web", ReadySince: start.Add(-time.Hour)})
		}
		return pods
	}
	from := r.awaitScrapes(t, start)
	for range 2 {
		to := r.awaitScrapes(t, from)
		r.pods[0].failsPerBatch.Store(10)
		to = r.awaitScrapes(t, r.awaitScrapes(t, to))
		spans = append(spans, windows.Span{
			From: from, To: to, Interval: to.Sub(from), Candidates: ready("new", "idle"), Stable: ready("old-1", "old-2"),
		})
		from = to
	}
	// A scrape that began within the last span may not be stored yet.
	r.awaitScrapes(t, from)
	return spans
}

func (at topology) measurer() measure.Measurer {
	settings := &prometheus.Default{URL: at.address, PodLabel: "pod", NamespaceLabel: "namespace"}
	return measure.Measurer{Querier: threshold.Querier{Prometheus: settings, Tracer: noop.Tracer{}}}
}

func measureOnce(t *testing.T, at topology, compare refit.Comparison, span windows.Span, first bool) judge.Measurement {
	request := judge.Request{Check: refit.Check{Compare: &compare}, First: first, Span: span}
	return at.measurer().All(t.Context(), measure.Scope{}, []judge.Request{request})[0]
}

func (r *rig) testTopology(t *testing.T, at topology, spans []windows.Span) {
	for name, c := range comparisons(r.program) {
		t.Run(name, func(t *testing.T) {
			for i, span := range spans {
				r.checkCounts(t, at, c, span, measureOnce(t, at, c.compare, span, i == 0))
			}
		})
	}
	t.Run("names", func(t *testing.T) { r.testNames(t, at, spans[1]) })
}

func (r *rig) checkCounts(t *testing.T, at topology, c comparison, span windows.Span, got judge.Measurement) {
	if got.Problem != "" || len(got.Windows) != 1 {
		t.Fatalf("got %d windows, and the problem %q", len(got.Windows), got.Problem)
	}
	want := map[string][]*exporter{"shop/new": r.pods[:1], "shop/old-1": r.pods[1:2], "shop/old-2": r.pods[2:3]}
	if c.compare.Sides != nil {
		want = map[string][]*exporter{windows.CandidateSide: r.pods[:1], windows.StableSide: r.pods[1:3]}
	} else if c.compare.CountsRequests() {
		// It is scraped and has no series, so it has served nothing.
		want["shop/idle"] = nil
	}
	workload := got.Windows[0].Workloads[0]
	pods := slices.Concat(workload.Candidate, workload.Stable)
	if len(pods) != len(want) {
		t.Fatalf("got %+v, want %d of them", pods, len(want))
	}
	for _, pod := range pods {
		if right := rightAmounts(t, at, c, span, want[pod.Name]); !slices.Contains(right, pod.Amount) {
			t.Errorf("%s has %v, want one of %v", pod.Name, pod.Amount, right)
		}
	}
}

// rightAmounts lists what some pods may add up to, if each is counted by any one scraper.
func rightAmounts(t *testing.T, at topology, c comparison, span windows.Span, pods []*exporter) []refit.Amount {
	if len(pods) == 0 {
		return []refit.Amount{{}}
	}
	var right []refit.Amount
	for _, each := range at.scrapers {
		own := each.counted(t, pods[0].name, span.From, span.To)
		if own.Count == 0 || (own.Sum > 0) != (pods[0].failsPerBatch.Load() > 0) {
			t.Fatalf("%s lacks its traffic: %v", pods[0].name, own)
		}
		for _, rest := range rightAmounts(t, at, c, span, pods[1:]) {
			right = append(right, refit.Amount{Sum: rest.Sum + c.sum(pods[0], own), Count: rest.Count + own.Count})
		}
	}
	return right
}

func (r *rig) testNames(t *testing.T, at topology, span windows.Span) {
	reasonFor := func(compare refit.Comparison) string {
		spec := &refit.GateSpec{Checks: []refit.Check{{Compare: &compare}}}
		stalled, _ := conditions.AsStalled(at.measurer().TestChecks(t.Context(), measure.Scope{}, spec, span.Stable, span.To))
		return stalled.Reason
	}
	for name, c := range comparisons(r.program) {
		if reason := reasonFor(c.compare); reason != "" {
			t.Errorf("%s is refused as %s", name, reason)
		}
	}
	for name, compare := range map[string]refit.Comparison{
		"a misspelt total":     {Bad: failed, Total: "request_total"},
		"a misspelt bad":       {Bad: `request_total{code="500"}`, Total: all},
		"a misspelt label":     {Bad: `requests_total{status="500"}`, Total: all},
		"a misspelt histogram": {Histogram: "classics_seconds", Above: "1s"},
		"an edge of no bucket": {Histogram: "classic_seconds", Above: "1250ms"},
	} {
		if reason := reasonFor(compare); reason != "CheckInvalid" {
			t.Errorf("%s gives the reason %q", name, reason)
		}
	}
}
