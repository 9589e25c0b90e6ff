package defaultgate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace/noop"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	clocktesting "k8s.io/utils/clock/testing"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	"refit.dev/services/canary-analyzer/internal/gate/measure"
	"refit.dev/services/canary-analyzer/internal/metrics/threshold"
	"refit.dev/services/canary-analyzer/internal/metrics/usage"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

// curve gives a pod's use of a resource, in cores or in MiB, so many seconds after it became ready.
type curve func(age float64) float64

func flat(value float64) curve { return func(float64) float64 { return value } }

// release is what the two revisions use of one resource.
type release struct {
	resource  corev1.ResourceName
	stable    float64
	candidate curve
	// noise is the standard deviation of a value, as a share of it.
	noise float64
	// resolution is metrics-server's, and by default 15 seconds.
	resolution time.Duration
}

// play is one run of a release under the Gate. It also answers in place of metrics.k8s.io, with no server.
type play struct {
	release
	inPlace bool
	seed    uint64
	clock   *clocktesting.FakeClock
	// The first candidates of the pods have the candidate. Each is ready startTime after it got it.
	pods       []bus.PodSample
	candidates int
}

const startTime = 5 * time.Second

func (p *play) RoundTrip(*http.Request) (*http.Response, error) {
	var list metricsv1beta1.PodMetricsList
	at := p.clock.Now().Truncate(p.resolution)
	for i, pod := range p.pods {
		if at.Sub(pod.UpdatedAt) < p.resolution {
			continue
		}
		value := p.stable
		if i < p.candidates {
			value = p.candidate(at.Sub(pod.ReadySince).Seconds())
		}
		random := rand.New(rand.NewPCG(p.seed<<8+uint64(i), uint64(at.Unix()))) //nolint:gosec // It has to be repeatable.
		value *= 1 + p.noise*random.NormFloat64()
		if p.resource == corev1.ResourceMemory {
			value *= 1 << 20
		}
		used := corev1.ResourceList{p.resource: *resource.NewMilliQuantity(int64(1000*value), resource.DecimalSI)}
		list.Items = append(list.Items, metricsv1beta1.PodMetrics{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name},
			Timestamp:  metav1.NewTime(at),
			Window:     metav1.Duration{Duration: p.resolution},
			Containers: []metricsv1beta1.ContainerMetrics{{Usage: used}},
		})
	}
	reply := httptest.NewRecorder()
	reply.Header().Set("Content-Type", "application/json")
	err := json.NewEncoder(reply).Encode(list)
	return reply.Result(), err
}

func (p *play) update(quota int) {
	for ; p.candidates < quota; p.candidates++ {
		pod := &p.pods[p.candidates]
		pod.UpdatedAt, pod.ReadySince = p.clock.Now(), p.clock.Now().Add(startTime)
		if !p.inPlace {
			pod.Name += "-new"
		}
	}
}

func (p *play) progress(verdict *refit.Verdict) bus.Progress {
	total := int32(len(p.pods))
	progress := bus.Progress{SentAt: p.clock.Now(), Total: total, Eligible: total, Stable: p.pods[p.candidates:]}
	progress.Run.Verdict = verdict
	progress.Health.Stable = refit.SideHealth{Pods: int32(len(progress.Stable)), Ready: int32(len(progress.Stable))}
	for _, pod := range p.pods[:p.candidates] {
		progress.Health.Candidate.Pods++
		if pod.ReadySince.After(progress.SentAt) {
			pod.ReadySince, pod.UnreadySince = time.Time{}, pod.UpdatedAt
		} else {
			progress.Health.Candidate.Ready++
		}
		progress.Candidates = append(progress.Candidates, pod)
	}
	return progress
}

// rejected plays a run that starts so many seconds after one of metrics-server's readings.
func (r release) rejected(t *testing.T, replicas int, inPlace bool, offset uint64) bool {
	start := time.Unix(int64(1_800_000_000+offset), 0)
	r.resolution = cmp.Or(r.resolution, 15*time.Second)
	p := &play{release: r, inPlace: inPlace, seed: offset, clock: clocktesting.NewFakeClock(start)}
	for i := range replicas {
		long := start.Add(-time.Hour)
		p.pods = append(
			p.pods,
			bus.PodSample{Namespace: "shop", Name: fmt.Sprint("web-", i), UpdatedAt: long, ReadySince: long},
		)
	}
	reader, readerErr := usage.NewReader(&rest.Config{QPS: -1}, &http.Client{Transport: p}, p.clock)
	plain, specErr := (&Options{enabled: true}).spec()
	if err := errors.Join(readerErr, specErr); err != nil {
		t.Fatal(err)
	}
	measurer := measure.Measurer{Querier: threshold.Querier{Tracer: noop.Tracer{}}, Usage: reader}
	gate := judge.LoadedGate{Spec: new(withUsageChecks(plain))}
	gate.Past = measurer.All(t.Context(), measure.Scope{}, judge.DuePast(gate.Spec, p.progress(nil)))

	var status refit.GateRunStatus
	for ; !status.Phase.Ended(); p.clock.Step(time.Second) {
		if p.clock.Since(start) > firstSoak+secondSoak+2*startTime+time.Second {
			t.Fatalf("the checks made the run wait: %s", status.Verdict.Message)
		}
		progress := p.progress(status.Verdict)
		status = judge.Next(
			status,
			gate,
			progress,
			measurer.All(t.Context(), measure.Scope{}, judge.Due(status, progress))...)
		p.update(int(status.Verdict.Pods))
	}
	return status.Phase == refit.RunRejected
}

// expectation is for runs with several replicas. A single replica leaves no stable pod to compare with.
type expectation int

const (
	never expectation = iota
	// sometimes depends on when metrics-server reads the pods.
	sometimes
	// alwaysOnTen is also sometimes on three replicas.
	alwaysOnTen
)

// The runs start at each second between two of metrics-server's readings.
const runs = 15

func (e expectation) allows(replicas, rejections int) bool {
	switch {
	case e == never || replicas == 1:
		return rejections == 0
	case e == alwaysOnTen && replicas == 10:
		return rejections == runs
	default:
		return rejections > 0
	}
}

func TestWhatTheUsageChecksCatch(t *testing.T) {
	cpu := func(stable float64, candidate curve) release {
		return release{resource: corev1.ResourceCPU, stable: stable, candidate: candidate, noise: 0.01}
	}
	memory := func(stable float64, candidate curve) release {
		return release{resource: corev1.ResourceMemory, stable: stable, candidate: candidate, noise: 0.01}
	}
	noisy, seldom := memory(200, flat(600)), memory(200, flat(600))
	noisy.noise, seldom.resolution = 0.05, time.Minute
	warmingUp := func(age float64) float64 { return 0.05 + 2*math.Exp2(-age/30) }
	// A value is the mean of 15 seconds.
	busyFor40s := func(age float64) float64 { return 0.02 + min(1, max(0, (55-age)/15)) }
	for name, c := range map[string]struct {
		release
		want expectation
	}{
		"the same memory":               {memory(200, flat(200)), never},
		"30% more memory":               {memory(200, flat(260)), never},
		"from 10Mi to 25Mi":             {memory(10, flat(25)), never},
		"twice the memory":              {memory(200, flat(400)), sometimes},
		"three times the memory":        {memory(200, flat(600)), alwaysOnTen},
		"three times, with noise":       {noisy, sometimes},
		"three times, read each minute": {seldom, never},
		"a leak of 10Mi a second":       {memory(200, func(age float64) float64 { return 200 + 10*age }), never},
		"a JVM that warms up":           {cpu(0.05, warmingUp), never},
		"a start that is busy for 40s":  {cpu(0.02, busyFor40s), never},
		"ten times the CPU":             {cpu(0.1, flat(1)), never},
		"from 0.01 to 0.4 cores":        {cpu(0.01, flat(0.4)), never},
		"a thread that spins":           {cpu(0.02, flat(1)), alwaysOnTen},
	} {
		for _, replicas := range []int{1, 3, 10} {
			inPlace, replaced := c.rejections(t, replicas, true), c.rejections(t, replicas, false)
			t.Logf("%s, on %d: of %d runs, %d are rejected in place and %d replaced", name, replicas, runs, inPlace, replaced)
			if !c.want.allows(replicas, inPlace) || !c.want.allows(replicas, replaced) {
				t.Errorf("%s, on %d: that is not as expected", name, replicas)
			}
		}
	}
}

func (r release) rejections(t *testing.T, replicas int, inPlace bool) (count int) {
	for offset := range uint64(runs) {
		if r.rejected(t, replicas, inPlace, offset) {
			count++
		}
	}
	return count
}
