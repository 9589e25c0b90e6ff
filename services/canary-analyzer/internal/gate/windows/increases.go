package windows

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

const (
	// lateScrapes is for how many scrapes a series that has disappeared is taken to be late.
	lateScrapes = 2
	// A series that appears may start at up to maxNewSeries, plus maxNewSeriesFactor times the most that the other series
	// gained between two scrapes. One that starts higher is an old one after a gap, and must not count from zero.
	maxNewSeries       = 1000
	maxNewSeriesFactor = 20
	// A value beyond largestValue is unusable, and one under smallestValue is taken for zero. The sums of their squares
	// could otherwise become infinite or NaN, which a GateRun cannot store.
	largestValue  = 1e30
	smallestValue = 1e-30
)

// increase is what an endpoint's counters gained from one scrape to the next. For a gauge its numerator is the value at
// the second scrape. Its times are Unix milliseconds.
type increase struct {
	from, to               int64
	numerator, denominator float64
}

// increasesByPod returns each pod's increases, endpoint by endpoint, oldest first. It also returns the pods that have
// too few scrapes for an increase.
func increasesByPod(data Data, since map[string]int64) (byPod map[string][][]increase, scrapedOnce map[string]bool) {
	groups := byEndpoint(data, since)
	byName := func(a, b endpoint) int {
		return cmp.Or(cmp.Compare(a.instance, b.instance), cmp.Compare(a.container, b.container))
	}
	byPod, scrapedOnce = map[string][][]increase{}, map[string]bool{}
	for _, key := range slices.SortedFunc(maps.Keys(groups), byName) {
		main, members := oneCopy(groups[key], data.Kind)
		if len(main.times) == 1 {
			scrapedOnce[key.pod] = true
		}
		if increases := increasesOf(members, completeTimes(main), data.Kind); len(increases) > 0 {
			byPod[key.pod] = append(byPod[key.pod], increases)
		}
	}
	return byPod, scrapedOnce
}

// completeTimes leaves out the scrapes that lack a numerator which the scrapes just before them had. Remote write
// delivers the series of one scrape separately. Counting the requests of such a scrape without its errors would look
// like good news.
func completeTimes(main *scrape) []int64 {
	incomplete := map[int64]bool{}
	for _, each := range main.members {
		if each.isDenominator || len(each.Samples) == len(main.times) {
			continue
		}
		for _, sample := range each.Samples {
			next, _ := slices.BinarySearch(main.times, sample.At+1)
			for _, at := range main.times[next:min(next+lateScrapes, len(main.times))] {
				if _, found := each.find(at); !found {
					incomplete[at] = true
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(main.times), func(at int64) bool { return incomplete[at] })
}

// gain is what the numerators or the denominators gained between two scrapes.
type gain struct {
	// continuing is from series that both scrapes have, and appeared from those that only the second has. Client libraries
	// often create a series only with its first error, so those count from zero.
	continuing, appeared float64
	// unknown is set if a sample is unusable, or if a counter dropped. It was then reset, or two scrapers' samples are out
	// of order.
	// https://prometheus.io/docs/concepts/metric_types/#counter
	unknown bool
}

func (g gain) total() float64 {
	if sum := g.continuing + g.appeared; sum >= smallestValue {
		return sum
	}
	return 0
}

func increasesOf(members []member, times []int64, kind Kind) []increase {
	// Only errors may have no series. A mean with no sum would read as zero.
	hasNumerators := slices.ContainsFunc(members, func(each member) bool { return !each.isDenominator })
	if len(times) < 2 || (kind != Share && !hasNumerators) {
		return nil
	}
	numerators, denominators := make([]gain, len(times)-1), make([]gain, len(times)-1)
	for _, each := range members {
		if each.isDenominator {
			addGains(denominators, each.Series, times, kind)
		} else {
			addGains(numerators, each.Series, times, kind)
		}
	}
	markImplausible(numerators)
	markImplausible(denominators)

	increases := make([]increase, 0, len(numerators))
	for i, numerator := range numerators {
		if denominator := denominators[i]; !numerator.unknown && !denominator.unknown {
			increases = append(increases, increase{
				from:        times[i],
				to:          times[i+1],
				numerator:   numerator.total(),
				denominator: denominator.total(),
			})
		}
	}
	return increases
}

// addGains takes the differences series by series, because a sum would hide that one of them was reset. A sample counts
// at the first of the times that is not before it.
func addGains(gains []gain, series Series, times []int64, kind Kind) {
	var before Sample
	existed := false
	for i, after := range series.Samples {
		at, _ := slices.BinarySearch(times, after.At)
		if at == len(times) {
			return
		}
		if superseded := i+1 < len(series.Samples) && series.Samples[i+1].At <= times[at]; superseded {
			continue
		}
		if at > 0 {
			gains[at-1].add(before.Value, after.Value, existed, kind)
		}
		before, existed = after, true
	}
}

func (g *gain) add(before, after float64, existed bool, kind Kind) {
	switch {
	case !usable(after):
		g.unknown = true
	case kind == Gauge:
		g.continuing += after
	case !existed:
		g.appeared += after
	case !usable(before) || dropped(before, after):
		g.unknown = true
	default:
		g.continuing += after - before
	}
}

// usable is false for NaN too. A negative value has no ratio to another.
func usable(value float64) bool { return value >= 0 && value <= largestValue }

// dropped allows for rounding, since a native histogram's requests above an edge are not whole numbers.
func dropped(before, after float64) bool { return after < before-math.Abs(before)*1e-12 }

func markImplausible(gains []gain) {
	var largest float64
	for _, each := range gains {
		if !each.unknown {
			largest = max(largest, each.continuing)
		}
	}
	for i := range gains {
		gains[i].unknown = gains[i].unknown || gains[i].appeared > maxNewSeries+maxNewSeriesFactor*largest
	}
}
