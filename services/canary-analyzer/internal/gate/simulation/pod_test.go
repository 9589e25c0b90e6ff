package simulation

import (
	"math"
	"math/rand/v2"
	"time"

	"refit.dev/services/canary-analyzer/internal/gate/windows"
	"refit.dev/shared/bus"
)

const (
	// Each restart moves a pod's gauges by gaugeRestartSpread, and each scrape by gaugeNoise. Both are standard deviations
	// of logarithms.
	gaugeRestartSpread = 0.03
	gaugeNoise         = 0.1
	// history is how long the stable pods' counters have been counting.
	history = 24 * time.Hour
)

// pod stands in for one pod, and for the samples that Prometheus has of it.
type pod struct {
	bus.PodSample
	place, workload int
	candidate       bool
	// factors has the pod's own factor for each check.
	factors []float64
	// requests is per second.
	requests float64

	// The counters are as they were at countedTo. values has one for each check, and total counts the requests.
	countedTo, nextScrape time.Time
	total                 float64
	values                []float64

	totalSamples []windows.Sample
	valueSamples [][]windows.Sample
}

// advance plays the pod's work and its scrapes up to a time.
func (f *fleet) advance(p *pod, to time.Time) {
	for ; !p.nextScrape.After(to); p.nextScrape = p.nextScrape.Add(f.scrapeEvery) {
		if p.nextScrape.Before(p.ReadySince) {
			continue
		}
		f.work(p, p.nextScrape)
		if f.missed > 0 && f.random.Float64() < f.missed {
			continue
		}
		at := p.nextScrape.UnixMilli()
		p.totalSamples = append(p.totalSamples, windows.Sample{At: at, Value: p.total})
		for check, value := range p.values {
			// A series of errors does not exist until the first.
			if value > 0 || f.isHistogram(check) {
				p.valueSamples[check] = append(p.valueSamples[check], windows.Sample{At: at, Value: value})
			}
		}
	}
}

// work moves the pod's counters on to a time.
func (f *fleet) work(p *pod, to time.Time) {
	length := to.Sub(p.countedTo)
	middle := p.countedTo.Add(length / 2)
	p.countedTo = to
	at := moment{
		since:     middle.Sub(f.start),
		age:       middle.Sub(p.ReadySince),
		place:     p.place,
		workload:  p.workload,
		candidate: p.candidate,
	}
	requests := math.Round(p.requests * length.Seconds())
	if f.hangs != nil && f.hangs(at) {
		requests = 0
	}
	p.total += requests
	for at.check = range p.values {
		level := p.factors[at.check]
		if f.level != nil {
			level *= f.level(at)
		}
		switch {
		case !f.gauges:
			clump := max(1, f.clump)
			p.values[at.check] += min(requests, clump*poisson(f.random, requests*usual*level/clump))
		case at.check == memory:
			p.values[at.check] = level * logNormal(f.random, gaugeNoise)
		default:
			p.values[at.check] += level * logNormal(f.random, gaugeNoise) * length.Seconds()
		}
	}
}

// restart gives the pod the candidate. Its counters begin again.
func (f *fleet) restart(p *pod, ready time.Time) {
	p.candidate = true
	p.UpdatedAt, p.ReadySince, p.countedTo = ready, ready, ready
	p.total = 0
	clear(p.values)
	if f.mode == Replaced {
		p.Name += "-new"
		p.totalSamples = nil
		clear(p.valueSamples)
	}
	for check := range p.factors {
		if f.mode == Replaced || f.afresh {
			p.factors[check] = logNormal(f.random, f.spread)
		}
		if f.gauges {
			p.factors[check] *= logNormal(f.random, gaugeRestartSpread)
		}
	}
}

// poisson draws a count with this mean.
func poisson(random *rand.Rand, mean float64) (count float64) {
	for spent := random.ExpFloat64(); spent < mean; spent += random.ExpFloat64() {
		count++
	}
	return count
}

func logNormal(random *rand.Rand, spread float64) float64 {
	return math.Exp(spread * random.NormFloat64())
}
