// Package trafficsim makes the metrics that simulated containers would export under steady traffic.
//
// One endpoint serves them all, already labelled as kube-prometheus-stack would label them.
// Prometheus takes up to ten seconds to start on a new target, which is longer than most tests'
// rollouts, but it takes a new series from a known target at once.
package trafficsim

import (
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/clock"

	"refit.dev/deploy/test/stack/simnode/podsim"
)

// Target is a running container.
type Target struct {
	podsim.Process
	Namespace, Pod, Address string
	// Port tells it from the pod's other containers.
	Port int
	// Serving says that the pod is ready, so that its Services send it requests.
	Serving bool
	Load    Load
}

// Exporter is a prometheus.Collector.
type Exporter struct {
	targets                 func() []Target
	clock                   clock.PassiveClock
	up, requests, durations *prometheus.Desc

	mu sync.Mutex
	// tallies are by container ID, so a restart resets the counters.
	tallies   map[string]tally
	collected time.Time
}

// NewExporter exports whatever targets returns at each scrape.
func NewExporter(targets func() []Target, clock clock.PassiveClock) *Exporter {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, append([]string{"namespace", "pod", "container", "job", "instance"}, labels...),
			nil)
	}
	return &Exporter{
		targets: targets, clock: clock, collected: clock.Now(),
		up:        describe("up", "The container is running."),
		requests:  describe("http_requests_total", "Requests answered.", "code"),
		durations: describe("http_request_duration_seconds", "Time taken to answer.", "status"),
	}
}

// Describe implements prometheus.Collector.
func (e *Exporter) Describe(out chan<- *prometheus.Desc) {
	out <- e.up
	out <- e.requests
	out <- e.durations
}

// Collect implements prometheus.Collector.
func (e *Exporter) Collect(out chan<- prometheus.Metric) {
	e.mu.Lock()
	defer e.mu.Unlock()
	now, tallies := e.clock.Now(), map[string]tally{}
	for _, target := range e.targets() {
		served, known := e.tallies[target.ID]
		if !known {
			served = newTally(target.ID, e.collected)
		}
		served = served.advance(target, now)
		tallies[target.ID] = served

		out <- prometheus.MustNewConstMetric(e.up, prometheus.GaugeValue, 1, target.labels()...)
		e.export(out, target.labels("200"), served.successes())
		// Like a real client library, export no series for a status code until a response has had that code.
		if failures := served.failures(); failures != (answers{}) {
			e.export(out, target.labels("500"), failures)
		}
	}
	e.tallies, e.collected = tallies, now
}

func (t Target) labels(more ...string) []string {
	instance := net.JoinHostPort(t.Address, strconv.Itoa(t.Port))
	return append([]string{t.Namespace, t.Pod, t.Name, t.Namespace + "/" + t.Name, instance}, more...)
}

func (e *Exporter) export(out chan<- prometheus.Metric, labels []string, counts answers) {
	var total uint64
	var seconds, lower float64
	cumulative := map[float64]uint64{}
	for i, edge := range edges() {
		total += counts[i]
		seconds += float64(counts[i]) * (lower + edge) / 2
		cumulative[edge], lower = total, edge
	}
	out <- prometheus.MustNewConstMetric(e.requests, prometheus.CounterValue, float64(total), labels...)
	out <- prometheus.MustNewConstHistogram(e.durations, total, seconds, cumulative, labels...)
}
