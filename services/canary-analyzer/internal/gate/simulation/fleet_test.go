package simulation

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	"refit.dev/services/canary-analyzer/internal/gate/windows"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

const podsPerWorkload = 10

// fleet stands in for a rollout's pods, and for the Prometheus that scrapes them at the end of each window.
type fleet struct {
	Scenario
	random *rand.Rand
	// pods are in the order in which they become candidates, and the first so many are.
	pods       []*pod
	candidates int
	// report is the part of progress that changes only when pods do.
	report bus.Progress
}

type pod struct {
	bus.PodSample
	workload, updatedIn int
	factor              float64
	// total and bad are the counters, and bad has one for each check.
	total []windows.Sample
	bad   [][]windows.Sample
}

func newFleet(s Scenario, random *rand.Rand, start time.Time) *fleet {
	f := &fleet{Scenario: s, random: random}
	for i := range podsPerWorkload * max(1, s.workloads) {
		workload, zero := i%max(1, s.workloads), []windows.Sample{{At: start.UnixMilli()}}
		p := &pod{workload: workload, factor: s.factor(random), total: zero}
		p.PodSample = bus.PodSample{
			Namespace:  "shop",
			Name:       fmt.Sprint("pod-", i),
			Workload:   fmt.Sprint("shop/Deployment/app-", workload),
			ReadySince: start.Add(-time.Hour),
		}
		for range max(1, s.checks) {
			p.bad = append(p.bad, slices.Clone(zero))
		}
		f.pods = append(f.pods, p)
	}
	f.update(0, 0, start)
	return f
}

// update restarts pods on the candidate until so many run it. Their counters begin again.
func (f *fleet) update(quota, window int, now time.Time) {
	for ; f.candidates < quota; f.candidates++ {
		p := f.pods[f.candidates]
		p.UpdatedAt, p.ReadySince, p.updatedIn = now, now, window
	}
	total, candidates := int32(len(f.pods)), int32(f.candidates)
	f.report = bus.Progress{Total: total, Eligible: total, Health: refit.HealthEvidence{
		Candidate: refit.SideHealth{
			Pods:  candidates,
			Ready: candidates,
		},
		Stable: refit.SideHealth{Pods: total - candidates, Ready: total - candidates},
	}}
	for i, p := range f.pods {
		if i < f.candidates && len(f.report.Candidates) < bus.SampleSize {
			f.report.Candidates = append(f.report.Candidates, p.PodSample)
		} else if i >= f.candidates && len(f.report.Stable) < bus.SampleSize {
			f.report.Stable = append(f.report.Stable, p.PodSample)
		}
	}
}

// serve plays one window's requests in a step. It returns the largest share of the candidates' requests
// that was bad for any check.
func (f *fleet) serve(window int, step int32, end time.Time) float64 {
	bad, total := make([]float64, max(1, f.checks)), 0.0
	for i, p := range f.pods {
		at := moment{window: window, workload: p.workload, candidate: i < f.candidates, age: window - p.updatedIn}
		share := 1.0 / podsPerWorkload
		if weight := float64(step) / 10; f.weighted && at.candidate {
			share = weight / float64(f.candidates)
		} else if f.weighted {
			share = (1 - weight) / float64(len(f.pods)-f.candidates)
		}
		count := func(counter []windows.Sample, gain float64) []windows.Sample {
			if !at.candidate || at.age > 0 {
				gain += counter[len(counter)-1].Value
			}
			return append(counter, windows.Sample{At: end.UnixMilli(), Value: gain})
		}
		requests := math.Round(share * cmp.Or(f.requests, 3000))
		p.total = count(p.total, requests)
		for at.check = range p.bad {
			rate, clump := usual, max(1, f.clump)
			if f.rate != nil {
				rate = f.rate(at)
			}
			errors := min(requests, clump*poisson(f.random, requests*rate*p.factor/clump))
			if p.bad[at.check] = count(p.bad[at.check], errors); at.candidate {
				bad[at.check] += errors
			}
		}
		if at.candidate {
			total += requests
		}
	}
	return slices.Max(bad) / total
}

// measure answers as Prometheus would, and goes on as the analyzer does.
func (f *fleet) measure(check int, request judge.Request) judge.Measurement {
	counters := windows.Counters{MarksGood: request.Check.Compare.Histogram != ""}
	for _, p := range f.pods {
		first := max(0, len(p.total)-2-int(request.To.Sub(request.From)/request.Interval))
		total, marked := p.total[first:], slices.Clone(p.bad[check][first:])
		if counters.MarksGood {
			for i := range marked {
				marked[i].Value = total[i].Value - marked[i].Value
			}
		} else {
			// A series of errors does not exist until the first.
			marked = slices.DeleteFunc(marked, func(sample windows.Sample) bool { return sample.Value == 0 })
		}
		name := windows.Pod{Namespace: p.Namespace, Name: p.Name}
		counters.Total = append(counters.Total, windows.Series{Pod: name, Samples: total})
		counters.Marked = append(counters.Marked, windows.Series{Pod: name, Samples: marked})
	}
	measurement := judge.Measurement{Check: request.Check.Name, From: request.From, To: request.To}
	measurement.Windows, measurement.Cursor = windows.Split(request.Span, counters)
	return measurement
}
