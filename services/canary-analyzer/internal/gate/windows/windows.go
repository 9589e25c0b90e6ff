// Package windows cuts the raw samples of pods' counters into windows with a count for each pod. It is pure.
//
// An update in place keeps a pod's name and labels, so a series does not show which revision it is of.
// Each increase is assigned by its pod and its time.
package windows

import (
	"maps"
	"slices"
	"time"

	"refit.dev/services/canary-analyzer/internal/gate/stats"
	"refit.dev/shared/bus"
)

const (
	// Lookback is how far before a window the previous scrape may lie.
	Lookback = 2 * time.Minute
	// maxGrowth is how much longer than its interval a window may grow while it waits for requests.
	maxGrowth = 5 * time.Minute
)

// Pod names a pod.
type Pod struct{ Namespace, Name string }

// Series is one counter's samples, oldest first.
type Series struct {
	Pod Pod
	// Target is the same for the series of a pod that are scraped together.
	Target  string
	Samples []Sample
}

// Sample is a counter's value at a time in Unix milliseconds.
type Sample struct {
	At    int64
	Value float64
}

// Counters are a check's series. Marked counts the bad requests, or the others if MarksGood is set.
type Counters struct {
	Total, Marked []Series
	MarksGood     bool
}

// Span is the time to cut up, and the pods to count.
type Span struct {
	From, To           time.Time
	Interval, Warmup   time.Duration
	Candidates, Stable []bus.PodSample
}

// Split returns the windows of a span, and where the next span should start. A window in which an arm had
// no requests grows by another interval, so that scrapes less frequent than that lose nothing.
func Split(span Span, counters Counters) (windows []stats.Window, cursor time.Time) {
	byPod := increases(counters)
	start := span.From
	for end := start.Add(span.Interval); !end.After(span.To); end = end.Add(span.Interval) {
		window, whole := cut(span, byPod, start, end)
		if overgrown := end.Sub(start) >= span.Interval+maxGrowth; whole || overgrown {
			if len(window.Strata) > 0 {
				windows = append(windows, window)
			}
			start = end
		}
	}
	return windows, start
}

// cut reports whether the window has requests in both arms, or in the only one that there is.
func cut(span Span, byPod map[Pod][]increase, start, end time.Time) (window stats.Window, whole bool) {
	// A pod counts for all of a window or none, or the arms would cover different moments.
	warm := func(pod bus.PodSample) bool {
		return !pod.ReadySince.IsZero() && !pod.ReadySince.Add(span.Warmup).After(start)
	}
	count := func(pod bus.PodSample) (counts stats.Counts) {
		for _, step := range byPod[Pod{pod.Namespace, pod.Name}] {
			if step.to > start.UnixMilli() && step.to <= end.UnixMilli() && step.from >= pod.ReadySince.UnixMilli() {
				counts.Bad, counts.Total = counts.Bad+step.bad, counts.Total+step.total
			}
		}
		// Two counters are not read at one instant.
		counts.Bad = max(0, min(counts.Bad, counts.Total))
		return counts
	}
	strata := map[string]*stats.Stratum{}
	for _, pod := range span.Candidates {
		if counts := count(pod); warm(pod) && counts.Total > 0 {
			if strata[pod.Workload] == nil {
				strata[pod.Workload] = &stats.Stratum{Workload: pod.Workload}
			}
			strata[pod.Workload].Candidate = append(strata[pod.Workload].Candidate, counts)
		}
	}
	expected, compared := false, false
	for _, pod := range span.Stable {
		if stratum := strata[pod.Workload]; stratum != nil && warm(pod) && len(byPod[Pod{pod.Namespace, pod.Name}]) > 0 {
			expected = true
			if counts := count(pod); counts.Total > 0 {
				stratum.Stable, compared = append(stratum.Stable, counts), true
			}
		}
	}
	window = stats.Window{Start: start, End: end}
	for _, workload := range slices.Sorted(maps.Keys(strata)) {
		window.Strata = append(window.Strata, *strata[workload])
	}
	return window, len(strata) > 0 && compared == expected
}
