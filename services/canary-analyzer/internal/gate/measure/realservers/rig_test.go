package realservers

import (
	"context"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"refit.dev/deploy/test/stack/ports"
	"refit.dev/deploy/test/stack/promserver"
	"refit.dev/deploy/test/toolchain"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// patience bounds each wait, and is generous for the sake of busy machines.
const patience = 3 * time.Minute

// scraper is one job of one server.
type scraper struct {
	server *promserver.Server
	job    string
}

// topology is an address that Refit could be given, with the scrapers whose series it returns.
type topology struct {
	address  string
	scrapers []scraper
}

// rig is four pods, and the servers of one version of Prometheus that scrape them.
type rig struct {
	program toolchain.Program
	ports   ports.Pool
	// The candidates are new and idle.
	pods       []*exporter
	scrapers   []scraper
	topologies map[string]topology
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startRig(t *testing.T, program toolchain.Program) *rig {
	r := &rig{program: program, pods: []*exporter{
		{name: "new", slowPerBatch: 40}, {name: "old-1", slowPerBatch: 4}, {name: "old-2", slowPerBatch: 8}, {name: "idle"},
	}}
	t.Cleanup(func() { r.ports.Release() })
	r.pods[1].failsPerBatch.Store(2)
	for _, pod := range r.pods {
		pod.start(t)
	}
	a := r.startServer(t, promserver.Options{Replica: "a", Scrapes: r.job("pods")})
	b := r.startServer(t, promserver.Options{Replica: "b", Scrapes: r.job("pods")})
	twice := r.startServer(t, promserver.Options{Scrapes: r.job("pods") + r.job("endpoints")})
	merged := r.startServer(t, promserver.Options{RemoteReads: []string{a.URL(), b.URL()}})
	r.scrapers = []scraper{{a, "pods"}, {b, "pods"}, {twice, "pods"}, {twice, "endpoints"}}
	r.topologies = map[string]topology{
		"one server":  {a.URL(), r.scrapers[:1]},
		"alternating": {alternate(t, a, b), r.scrapers[:2]},
		"merged":      {merged.URL(), r.scrapers[:2]},
		"two jobs":    {twice.URL(), r.scrapers[2:]},
	}
	return r
}

func (r *rig) job(name string) string {
	text := "- job_name: " + name + "\n"
	if r.program == toolchain.Prometheus3 {
		text += "  scrape_native_histograms: true\n"
	}
	text += "  static_configs:\n"
	for _, pod := range r.pods {
		text += fmt.Sprintf("  - {targets: [%q], labels: {namespace: shop, pod: %s}}\n", pod.address, pod.name)
	}
	return text
}

func (r *rig) startServer(t *testing.T, options promserver.Options) *promserver.Server {
	var err error
	options.Tools, err = toolchain.Open(t.Output())
	must(t, err)
	options.Address, err = r.ports.Reserve(t.Context())
	must(t, err)
	options.Program, options.Dir = r.program, t.TempDir()
	options.Log = filepath.Join(options.Dir, "log")
	server, err := promserver.New(t.Context(), options)
	must(t, err)
	t.Cleanup(func() { _ = server.Stop(context.Background()) })
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	must(t, server.Start(ctx))
	return server
}

// alternate returns an address that gives each request to the next server, as a Service may.
func alternate(t *testing.T, servers ...*promserver.Server) string {
	var turn atomic.Int64
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(request *httputil.ProxyRequest) {
		next, _ := url.Parse(servers[int(turn.Add(1))%len(servers)].URL())
		request.SetURL(next)
	}})
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// awaitScrapes waits until every scraper has read every pod after a time, and returns the time by which they had.
func (r *rig) awaitScrapes(t *testing.T, after time.Time) time.Time {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for _, each := range r.scrapers {
		const format = `count(timestamp(up{job=%q}) > %.3f and up == 1) == %d`
		must(t, each.server.Await(ctx, fmt.Sprintf(format, each.job, float64(after.UnixMilli())/1000, len(r.pods))))
	}
	return time.Now().Truncate(time.Millisecond)
}

// counted returns a pod's failed and total requests between two times, by PromQL and not by Refit's counting.
func (s scraper) counted(t *testing.T, pod string, from, to time.Time) refit.Amount {
	gain := func(code string) float64 {
		at := func(at time.Time) string {
			const format = `(sum(last_over_time(requests_total{job=%q,pod=%q,code=~%q}[1h] @ %.3f)) or vector(0))`
			return fmt.Sprintf(format, s.job, pod, code, float64(at.UnixMilli())/1000)
		}
		vector, err := s.server.Query(t.Context(), at(to)+" - "+at(from))
		must(t, err)
		return float64(vector[0].Value)
	}
	return refit.Amount{Sum: gain("500"), Count: gain(".+")}
}
