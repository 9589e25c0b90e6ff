package windows

import (
	"cmp"
	"slices"

	"github.com/prometheus/common/model"
)

// Kind says how series give a value.
type Kind int

const (
	// Share divides the increase of the counters of bad requests by that of the counters of all requests.
	Share Kind = iota
	// Mean divides the increase of a histogram's sum by that of its count.
	Mean
	// Rate is a counter's increase per second. It has no denominators.
	Rate
	// Gauge is a gauge's value. It has no denominators.
	Gauge
)

func (k Kind) hasDenominators() bool { return k == Share || k == Mean }

// Data is the raw samples for one check.
type Data struct {
	Kind                     Kind
	Numerators, Denominators []Series
	// Silent lists the candidate pods that have no series although Prometheus scrapes them. Client libraries often create
	// a series only with its first request, so these pods count as having served none.
	Silent []string
}

// Series is the samples of one series, oldest first.
type Series struct {
	// Pod is the result of PodName, or CandidateSide or StableSide.
	Pod     string
	Labels  model.Metric
	Samples []Sample
}

// Sample is a value at a time in Unix milliseconds. NaN marks a counter that cannot be compared with its neighbours.
type Sample struct {
	At    int64
	Value float64
}

// These take the place of pods for the series of a proxy, which tell only the two sides apart.
const (
	CandidateSide = "the candidate"
	StableSide    = "the stable revision"
)

// PodName identifies a pod among a check's series.
func PodName(namespace, name string) string { return namespace + "/" + name }

// Subtract returns a minus b at the times that both have. A histogram's total minus a bucket gives the requests above
// that bucket's edge.
func Subtract(a, b Series) Series {
	difference := Series{Pod: a.Pod, Labels: a.Labels}
	for _, sample := range a.Samples {
		if i, found := b.find(sample.At); found {
			difference.Samples = append(difference.Samples, Sample{At: sample.At, Value: sample.Value - b.Samples[i].Value})
		}
	}
	return difference
}

// find returns the position of the first sample that is not before a time, and whether it is at that time.
func (s Series) find(at int64) (int, bool) {
	return slices.BinarySearchFunc(s.Samples, at, func(sample Sample, at int64) int { return cmp.Compare(sample.At, at) })
}

// latestAt returns the last sample that is not after a time.
func (s Series) latestAt(at int64) (Sample, bool) {
	after, _ := s.find(at + 1)
	if after == 0 {
		return Sample{}, false
	}
	return s.Samples[after-1], true
}

// PodWithoutDenominator finds a pod with numerators from an endpoint that has no denominators. They could not be
// counted, and the pod would seem to have no bad requests.
func (d Data) PodWithoutDenominator() (string, bool) {
	if !d.Kind.hasDenominators() {
		return "", false
	}
	known := map[endpoint]bool{}
	for _, series := range d.Denominators {
		known[endpoint{pod: series.Pod, instance: series.Labels[model.InstanceLabel]}] = true
	}
	for _, series := range d.Numerators {
		if !known[endpoint{pod: series.Pod, instance: series.Labels[model.InstanceLabel]}] {
			return series.Pod, true
		}
	}
	return "", false
}

// Main returns the series that a pod has whenever it works: the denominators, or the numerators if there are none.
func (d Data) Main() []Series {
	if d.Kind.hasDenominators() {
		return d.Denominators
	}
	return d.Numerators
}

// LatestSamples returns the time of each pod's latest sample among the main series.
func (d Data) LatestSamples() map[string]int64 {
	latest := map[string]int64{}
	for _, series := range d.Main() {
		if count := len(series.Samples); count > 0 {
			latest[series.Pod] = max(latest[series.Pod], series.Samples[count-1].At)
		}
	}
	return latest
}

// Pods returns the pods that have main series.
func (d Data) Pods() map[string]bool {
	pods := map[string]bool{}
	for pod := range d.LatestSamples() {
		pods[pod] = true
	}
	return pods
}
