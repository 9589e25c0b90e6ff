package trafficsim_test

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	clocktesting "k8s.io/utils/clock/testing"

	"refit.dev/deploy/test/stack/simnode/podsim"
	"refit.dev/deploy/test/stack/simnode/trafficsim"
)

// bench scrapes one container on a clock of its own.
type bench struct {
	*testing.T
	clock    *clocktesting.FakeClock
	registry *prometheus.Registry
	target   trafficsim.Target
}

// counts is one scrape. failed is -1 while there is no such series.
type counts struct{ good, failed, slow float64 }

func newBench(t *testing.T, fault string, annotations ...map[string]string) *bench {
	t.Helper()
	load, err := trafficsim.LoadOf(annotations...)
	if err != nil {
		t.Fatal(err)
	}
	b := &bench{T: t, clock: clocktesting.NewFakeClock(time.Unix(1e9, 0)), registry: prometheus.NewPedanticRegistry()}
	b.target = trafficsim.Target{
		Process: podsim.Process{ID: "first", Fault: fault, ReadyAt: b.clock.Now()},
		Serving: true,
		Load:    load,
	}
	b.registry.MustRegister(
		trafficsim.NewExporter(func() []trafficsim.Target { return []trafficsim.Target{b.target} }, b.clock),
	)
	return b
}

func (b *bench) after(wait time.Duration) counts {
	b.Helper()
	b.clock.Step(wait)
	families, err := b.registry.Gather()
	if err != nil {
		b.Fatal(err)
	}
	got := counts{failed: -1}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			for _, bucket := range metric.GetHistogram().GetBucket() {
				if bucket.GetUpperBound() == 0.25 {
					got.slow += float64(metric.GetHistogram().GetSampleCount() - bucket.GetCumulativeCount())
				}
			}
			switch label := metric.GetLabel()[0]; label.GetName() + "=" + label.GetValue() {
			case "code=200":
				got.good = metric.GetCounter().GetValue()
			case "code=500":
				got.failed = metric.GetCounter().GetValue()
			}
		}
	}
	return got
}

// expect allows for each bucket being rounded by itself.
func (b *bench) expect(got, want counts) {
	b.Helper()
	near := func(got, want float64) bool { return got == want || (want > 0 && max(got-want, want-got) <= 5) }
	if !near(got.good, want.good) || !near(got.failed, want.failed) || !near(got.slow, want.slow) {
		b.Errorf("got %+v, want %+v", got, want)
	}
}

func TestWhatTenSecondsComeTo(t *testing.T) {
	type set = map[string]string
	for reason, c := range map[string]struct {
		fault          string
		namespace, pod set
		want           counts
	}{
		"a healthy image fails a few": {want: counts{9980, 20, 100}},
		"a flaky one fails 5%":        {fault: podsim.SuffixFlaky, want: counts{9500, 500, 95}},
		"a broken one fails half":     {fault: podsim.SuffixBroken, want: counts{5000, 5000, 50}},
		"a slow one fails no more":    {fault: podsim.SuffixSlow, want: counts{9980, 20, 2994}},
		"an outage adds to a fault": {
			fault: podsim.SuffixBroken, namespace: set{trafficsim.OutageAnnotation: "0.2"}, want: counts{4000, 6000, 40},
		},
		"no errors means no such series": {namespace: set{trafficsim.ErrorsAnnotation: "0"}, want: counts{10000, -1, 100}},
		"a pod's own rate wins": {
			namespace: set{trafficsim.RateAnnotation: "5"}, pod: set{trafficsim.RateAnnotation: "0"}, want: counts{0, -1, 0},
		},
	} {
		t.Run(reason, func(t *testing.T) {
			b := newBench(t, c.fault, c.namespace, c.pod)
			b.after(300 * time.Millisecond)
			b.expect(b.after(9700*time.Millisecond), c.want)
		})
	}
}

func TestADrainStopsTheCountersAndARestartResetsThem(t *testing.T) {
	b := newBench(t, "")
	b.after(10 * time.Second)
	b.target.Serving = false
	b.expect(b.after(time.Minute), counts{9980, 20, 100})

	b.target.ID, b.target.Serving, b.target.ReadyAt = "second", true, b.clock.Now().Add(2*time.Second)
	b.expect(b.after(time.Second), counts{0, -1, 0})
	b.expect(b.after(6*time.Second), counts{4990, 10, 50})
}

func TestABadAnnotationIsNamedAndPassedOver(t *testing.T) {
	usual, _ := trafficsim.LoadOf()
	for _, text := range []string{"", "half", "-0.1", "2", "NaN"} {
		if load, err := trafficsim.LoadOf(map[string]string{trafficsim.OutageAnnotation: text}); err == nil || load != usual {
			t.Errorf("%q gave %+v, %v", text, load, err)
		}
	}
}
