package trafficsim

import (
	"hash/crc32"
	"time"

	"refit.dev/deploy/test/stack/simnode/podsim"
)

const buckets = 6

// edges are the histogram's upper bounds, in seconds.
func edges() [buckets]float64 { return [buckets]float64{0.05, 0.1, 0.25, 0.5, 1, 2.5} }

// latencies gives the share of good answers in each bucket: above 0.25 s are 1% of them, or 30% for a slow image.
func latencies(fault string) [buckets]float64 {
	if fault == podsim.SuffixSlow {
		return [buckets]float64{0.1, 0.2, 0.4, 0.2, 0.08, 0.02}
	}
	return [buckets]float64{0.7, 0.2, 0.09, 0.008, 0.002, 0}
}

func failing(fault string, load Load) float64 {
	own := load.Errors
	switch fault {
	case podsim.SuffixFlaky:
		own = 0.05
	case podsim.SuffixBroken:
		own = 0.5
	}
	return own + (1-own)*load.Outage
}

// tally is what one instance of a container has served. It accumulates fractions of requests and exports the whole
// numbers. That spaces errors evenly, so no test fails by chance.
type tally struct {
	until time.Time
	// phase keeps pods that started together from failing at the same moments.
	phase  float64
	failed float64
	good   [buckets]float64
}

func newTally(id string, now time.Time) tally {
	return tally{until: now, phase: float64(crc32.ChecksumIEEE([]byte(id))) / (1 << 32)}
}

// advance serves the requests that have come since the last call.
func (t tally) advance(target Target, now time.Time) tally {
	from := t.until
	if target.ReadyAt.After(from) {
		from = target.ReadyAt
	}
	t.until = now
	if !target.Serving || target.ReadyAt.IsZero() || !now.After(from) {
		return t
	}
	requests := target.Load.Rate * now.Sub(from).Seconds()
	failed := requests * failing(target.Fault, target.Load)
	t.failed += failed
	for i, share := range latencies(target.Fault) {
		t.good[i] += (requests - failed) * share
	}
	return t
}

// answers counts the requests with one status code, by bucket.
type answers [buckets]uint64

func (t tally) successes() answers {
	var counts answers
	for i, count := range t.good {
		counts[i] = uint64(count + t.phase)
	}
	return counts
}

// failures are all quick, so that errors do not show as latency too.
func (t tally) failures() answers { return answers{uint64(t.failed + t.phase)} }
