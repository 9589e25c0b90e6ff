// Package windows cuts raw samples into windows, each with a value for every pod. It is pure.
//
// An update in place keeps a pod's name and labels, so a series does not show which revision it belongs to. Only the
// samples from after a pod became ready on its present revision are therefore used.
//
// Split is the entry point. It drops the series that are copies of others (copies.go), takes the increases from one
// scrape to the next (increases.go), and adds those up for each pod (span.go).
package windows

import (
	"cmp"
	"slices"
	"time"

	"refit.dev/services/canary-analyzer/internal/gate/stats"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	// Lookback is how far before a span its samples have to start, so that they include the scrape before it.
	Lookback = 2 * time.Minute
	// maxGrowth is how much longer than its interval a window may grow while it waits for data.
	maxGrowth = 5 * time.Minute
)

// Result is what Split makes of a span.
type Result struct {
	Windows []stats.Window
	// Cursor is where the next span should start.
	Cursor time.Time
	// Unmeasured lists the warm candidates that have no usable samples on their present revision.
	Unmeasured []string
}

// Split cuts a span into windows.
//
// A window with nothing to compare grows by another interval. Otherwise scrapes that are less frequent than the
// interval would put the two sides in different windows, and they could never be compared.
func Split(span Span, data Data) (result Result) {
	subjects := span.Subjects()
	since := make(map[string]int64, len(subjects))
	for _, subject := range subjects {
		since[subject.Name] = subject.ReadySince.UnixMilli()
	}
	byPod, scrapedOnce := increasesByPod(data, since)

	start := span.From
	for end := start.Add(span.Interval); !end.After(span.To); end = end.Add(span.Interval) {
		c := counter{data: data, byPod: byPod, start: start.UnixMilli(), end: end.UnixMilli()}
		window := span.Assemble(subjects, start, end, c.measure)
		mayGrow := end.Sub(start) < span.Interval+maxGrowth
		if !c.complete(window) && mayGrow {
			continue
		}
		if len(window.Workloads) > 0 {
			result.Windows = append(result.Windows, window)
		}
		start = end
	}
	result.Cursor = start
	for _, subject := range span.WarmCandidates(subjects) {
		// With slow scrapes that sometimes fail, some pod nearly always has only one. A step could then hardly ever end.
		if len(byPod[subject.Name]) == 0 && !scrapedOnce[subject.Name] && !slices.Contains(data.Silent, subject.Name) {
			result.Unmeasured = append(result.Unmeasured, subject.Name)
		}
	}
	return result
}

// counter adds up the increases that end after start, and not after end.
type counter struct {
	data       Data
	byPod      map[string][][]increase
	start, end int64
	// stableScraped counts the stable pods that were asked for and have any increases, in this window or not.
	stableScraped int
}

// complete reports whether a window has something to compare, or has nothing to wait for.
func (c *counter) complete(window stats.Window) bool {
	var candidates, stable int
	for _, workload := range window.Workloads {
		candidates += len(workload.Candidate)
		for _, pod := range workload.Stable {
			if pod.Count > 0 {
				stable++
			}
		}
	}
	if candidates > 0 {
		return stable > 0 || c.stableScraped == 0
	}
	// Before the run there are only stable pods, which are compared with each other.
	return stable >= 2 && 2*stable >= c.stableScraped
}

func (c *counter) measure(subject *Subject) bool {
	endpoints := c.byPod[subject.Name]
	if len(endpoints) == 0 {
		subject.Seconds = float64(c.end-c.start) / 1000
		if c.data.Kind == Rate {
			subject.Count = 1
		}
		return slices.Contains(c.data.Silent, subject.Name)
	}
	if !subject.IsCandidate {
		c.stableScraped++
	}
	for _, increases := range endpoints {
		if !c.addEndpoint(&subject.Pod, increases) {
			return false
		}
	}
	if c.data.Kind == Share {
		// An app does not update its two counters at one instant, so they can disagree a little.
		subject.Sum = max(0, min(subject.Sum, subject.Count))
	}
	return subject.Seconds > 0
}

// addEndpoint adds one endpoint's part to a pod's value. It reports false if that part is unknown, so that the value
// would be too low.
func (c *counter) addEndpoint(pod *stats.Pod, increases []increase) bool {
	endedBy := func(at int64) int {
		i, _ := slices.BinarySearchFunc(
			increases,
			at+1,
			func(each increase, at int64) int { return cmp.Compare(each.to, at) },
		)
		return i
	}
	first, last := endedBy(c.start), endedBy(c.end)
	sum, seconds := addUp(increases[first:last])
	pod.Seconds = max(pod.Seconds, seconds)
	if c.data.Kind.hasDenominators() {
		pod.Sum += sum.Sum
		pod.Count += sum.Count
		return true
	}

	if last == 0 {
		return false
	}
	// An endpoint that was not scraped in this window is taken to be as it last was.
	first = min(first, last-1)
	sum, seconds = addUp(increases[first:last])
	if c.data.Kind == Rate {
		pod.Sum += sum.Sum / seconds
	} else {
		pod.Sum += sum.Sum / float64(last-first)
	}
	pod.Count = 1
	return true
}

func addUp(increases []increase) (sum refit.Amount, seconds float64) {
	for _, each := range increases {
		sum.Sum += each.numerator
		sum.Count += each.denominator
		seconds += float64(each.to-each.from) / 1000
	}
	return sum, seconds
}
