// Package windows cuts the raw samples of pods' counters into windows, each with a count of requests for every pod.
// It is pure.
//
// An update in place keeps a pod's name and labels, so a series does not show which revision it belongs to. Each
// increase of a counter is therefore assigned to a side by its pod and its time.
package windows

import (
	"maps"
	"slices"
	"time"

	"refit.dev/services/canary-analyzer/internal/gate/stats"
	"refit.dev/shared/bus"
)

const (
	// Lookback is how far before a span its samples have to start, so that they include the scrape before it.
	Lookback = 2 * time.Minute
	// maxGrowth is how much longer than its interval a window may grow while it waits for requests.
	maxGrowth = 5 * time.Minute
)

// Pod names a pod.
type Pod struct{ Namespace, Name string }

// Series is one counter's samples, oldest first.
type Series struct {
	Pod Pod
	// ScrapeTarget is the same for those series of a pod that Prometheus gets in one scrape.
	ScrapeTarget string
	Samples      []Sample
}

// Sample is a counter's value at a time in Unix milliseconds.
type Sample struct {
	At    int64
	Value float64
}

// Counters are one check's series. Total counts all requests. Marked counts the bad ones or, if MarksGood is set, the
// good ones, as a histogram's bucket does.
type Counters struct {
	Total, Marked []Series
	MarksGood     bool
}

// Span is the time to cut into windows, and the pods to count.
type Span struct {
	From, To           time.Time
	Interval, Warmup   time.Duration
	Candidates, Stable []bus.PodSample
}

// WarmAt reports whether a pod had been ready for the whole warm-up at a time.
func (s Span) WarmAt(pod bus.PodSample, at time.Time) bool {
	return !pod.ReadySince.IsZero() && !pod.ReadySince.Add(s.Warmup).After(at)
}

// Split returns the windows of a span, and where the next span should start.
//
// A window in which one side had no requests grows by another interval. Otherwise scrapes that are less frequent than
// the interval would put the two sides in different windows, and they could never be compared.
func Split(span Span, counters Counters) (windows []stats.Window, cursor time.Time) {
	byPod := increasesByPod(counters)
	start := span.From
	for end := start.Add(span.Interval); !end.After(span.To); end = end.Add(span.Interval) {
		window, complete := counter{span: span, byPod: byPod, start: start, end: end}.window()
		mayGrow := end.Sub(start) < span.Interval+maxGrowth
		if !complete && mayGrow {
			continue
		}
		if len(window.Workloads) > 0 {
			windows = append(windows, window)
		}
		start = end
	}
	return windows, start
}

// counter counts the requests from start to end.
type counter struct {
	span       Span
	byPod      map[Pod][]increase
	start, end time.Time
}

// window also reports whether it is complete: it has requests on both sides, or there are no stable pods to wait for.
func (c counter) window() (window stats.Window, complete bool) {
	workloads := map[string]*stats.Workload{}
	for _, pod := range c.span.Candidates {
		counts := c.count(pod)
		if counts.Total == 0 {
			continue
		}
		if workloads[pod.Workload] == nil {
			workloads[pod.Workload] = &stats.Workload{Name: pod.Workload}
		}
		workloads[pod.Workload].Candidate = append(workloads[pod.Workload].Candidate, counts)
	}

	var stableExpected, stableFound bool
	for _, pod := range c.span.Stable {
		own := workloads[pod.Workload]
		isScraped := len(c.byPod[Pod{pod.Namespace, pod.Name}]) > 0
		if own == nil || !isScraped || !c.span.WarmAt(pod, c.start) {
			continue
		}
		stableExpected = true
		if counts := c.count(pod); counts.Total > 0 {
			own.Stable = append(own.Stable, counts)
			stableFound = true
		}
	}

	window = stats.Window{Start: c.start, End: c.end}
	for _, name := range slices.Sorted(maps.Keys(workloads)) {
		window.Workloads = append(window.Workloads, *workloads[name])
	}
	return window, len(workloads) > 0 && stableFound == stableExpected
}

// count returns a pod's requests in the window. A pod that became warm during the window counts none: both sides have
// to cover the same moments, or an outage that hits both could show on only one.
func (c counter) count(pod bus.PodSample) stats.Counts {
	var counts stats.Counts
	if !c.span.WarmAt(pod, c.start) {
		return counts
	}
	for _, each := range c.byPod[Pod{pod.Namespace, pod.Name}] {
		inWindow := each.to > c.start.UnixMilli() && each.to <= c.end.UnixMilli()
		onThisRevision := each.from >= pod.ReadySince.UnixMilli()
		if inWindow && onThisRevision {
			counts.Bad += each.bad
			counts.Total += each.total
		}
	}
	// An app does not update its two counters at one instant, so they can disagree a little.
	counts.Bad = max(0, min(counts.Bad, counts.Total))
	return counts
}
