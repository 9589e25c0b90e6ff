package simulation

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"strconv"
	"time"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	"refit.dev/services/canary-analyzer/internal/gate/windows"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

// fleet stands in for a rollout's pods, and for the Prometheus that scrapes them.
type fleet struct {
	Scenario
	mode   Mode
	spec   *refit.GateSpec
	random *rand.Rand
	start  time.Time
	// all has the pods in the order in which they become candidates, and the first so many are.
	all        []*pod
	candidates int
	// report is the part of progress that changes only when pods do.
	report bus.Progress
}

func newFleet(s Scenario, mode Mode, random *rand.Rand) *fleet {
	s.pods = cmp.Or(s.pods, 10)
	s.workloads = cmp.Or(s.workloads, 1)
	s.requests = cmp.Or(s.requests, 10)
	s.scrapeEvery = cmp.Or(s.scrapeEvery, window)
	f := &fleet{Scenario: s, mode: mode, spec: s.gate(), random: random, start: time.Unix(1_800_000_000, 0)}
	for i := range s.pods * s.workloads {
		f.all = append(f.all, f.newPod(i))
	}
	f.update(0, f.start)
	return f
}

func (f *fleet) newPod(number int) *pod {
	p := &pod{place: number / f.workloads, workload: number % f.workloads, requests: f.requests}
	p.PodSample = bus.PodSample{
		Namespace:  "shop",
		Name:       fmt.Sprint("pod-", number),
		Workload:   fmt.Sprint("shop/Deployment/app-", p.workload),
		ReadySince: f.start.Add(-history),
	}
	p.total = math.Round(p.requests * history.Seconds())
	for check := range f.spec.Checks {
		p.factors = append(p.factors, logNormal(f.random, f.spread))
		value := p.total * usual
		if f.level != nil {
			value *= f.level(moment{since: -history, place: p.place, check: check})
		}
		p.values = append(p.values, math.Round(value))
	}
	p.valueSamples = make([][]windows.Sample, len(p.values))
	return p
}

// scrapeFrom starts a pod's scrapes, unless they have started. Nothing reads the samples before that time.
func (f *fleet) scrapeFrom(p *pod, from time.Time) {
	if !p.nextScrape.IsZero() {
		return
	}
	p.nextScrape = from.Truncate(f.scrapeEvery)
	if !f.fiveSteps {
		p.nextScrape = p.nextScrape.Add(time.Duration(f.random.Int64N(int64(f.scrapeEvery))).Truncate(time.Millisecond))
	}
	if !p.candidate {
		p.countedTo = p.nextScrape
	}
}

// update restarts pods on the candidate until so many run it.
func (f *fleet) update(quota int, ready time.Time) {
	for ; f.candidates < quota; f.candidates++ {
		p := f.all[f.candidates]
		f.scrapeFrom(p, ready)
		f.advance(p, ready)
		f.restart(p, ready)
	}
	total, candidates := int32(len(f.all)), int32(f.candidates)
	f.report = bus.Progress{Total: total, Eligible: total, Health: refit.HealthEvidence{
		Candidate: refit.SideHealth{Pods: candidates, Ready: candidates},
		Stable:    refit.SideHealth{Pods: total - candidates, Ready: total - candidates},
	}}
	for _, p := range f.all {
		if p.candidate && len(f.report.Candidates) < bus.SampleSize {
			f.report.Candidates = append(f.report.Candidates, p.PodSample)
		} else if !p.candidate && len(f.report.Stable) < bus.SampleSize {
			f.report.Stable = append(f.report.Stable, p.PodSample)
		}
	}
}

// weigh gives the candidates a tenth of all requests for each step.
func (f *fleet) weigh(step int32) {
	weight, all := float64(step)/10, f.requests*float64(len(f.all))
	for _, p := range f.all {
		if p.candidate {
			p.requests = all * weight / float64(f.candidates)
		} else {
			p.requests = all * (1 - weight) / float64(len(f.all)-f.candidates)
		}
	}
}

func (f *fleet) isHistogram(check int) bool { return f.spec.Checks[check].Compare.Histogram != "" }

// measure answers with the raw samples that Prometheus would have, and goes on as the analyzer does.
func (f *fleet) measure(request judge.Request) judge.Measurement {
	check, _ := strconv.Atoi(request.Check.Name)
	from := request.From.Add(-windows.Lookback)
	inRange := func(p *pod, samples []windows.Sample) windows.Series {
		position := func(at time.Time) int {
			return sort.Search(len(samples), func(i int) bool { return samples[i].At > at.UnixMilli() })
		}
		return windows.Series{
			Pod:     windows.PodName(p.Namespace, p.Name),
			Samples: samples[position(from):position(request.To)],
		}
	}
	data := windows.Data{Kind: windows.Share}
	if f.gauges {
		data.Kind = map[int]windows.Kind{cpu: windows.Rate, memory: windows.Gauge, work: windows.Rate}[check]
	}
	sampled := slices.Concat(f.all[:len(request.Candidates)], f.all[f.candidates:][:len(request.Stable)])
	for _, p := range sampled {
		f.scrapeFrom(p, from)
		f.advance(p, request.To)
		total, values := inRange(p, p.totalSamples), inRange(p, p.valueSamples[check])
		if f.isHistogram(check) {
			bucket := windows.Subtract(total, values)
			values = windows.Subtract(total, bucket)
		}
		data.Numerators = append(data.Numerators, values)
		if !f.gauges {
			data.Denominators = append(data.Denominators, total)
		}
	}
	return judge.Measurement{
		Check:  request.Check.Name,
		From:   request.From,
		To:     request.To,
		Result: windows.Split(request.Span, data),
	}
}

func (f *fleet) measureAll(requests []judge.Request) (measurements []judge.Measurement) {
	for _, request := range requests {
		measurements = append(measurements, f.measure(request))
	}
	return measurements
}
