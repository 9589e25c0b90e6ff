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
)

// increase is what an endpoint's counters gained from one scrape to the next. For a gauge its numerator is the value at
// the second scrape. Its times are Unix milliseconds.
type increase struct {
	from, to               int64
	numerator, denominator float64
}

// increasesByPod returns each pod's increases, endpoint by endpoint, oldest first.
func increasesByPod(data Data, since map[string]int64) map[string][][]increase {
	groups := byEndpoint(data, since)
	byName := func(a, b endpoint) int {
		return cmp.Or(cmp.Compare(a.instance, b.instance), cmp.Compare(a.container, b.container))
	}
	byPod := map[string][][]increase{}
	for _, key := range slices.SortedFunc(maps.Keys(groups), byName) {
		main, members := oneCopy(groups[key], data.Kind)
		if increases := increasesOf(members, completeTimes(main), data.Kind); len(increases) > 0 {
			byPod[key.pod] = append(byPod[key.pod], increases)
		}
	}
	return byPod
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
		absentFor := lateScrapes
		for _, at := range main.times {
			absentFor++
			if _, found := each.find(at); found {
				absentFor = 0
			} else if absentFor <= lateScrapes {
				incomplete[at] = true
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
	// unknown is set if a counter dropped. It was reset, or two scrapers' samples are out of order.
	// https://prometheus.io/docs/concepts/metric_types/#counter
	unknown bool
}

func increasesOf(members []member, times []int64, kind Kind) []increase {
	if len(times) < 2 {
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
				numerator:   numerator.continuing + numerator.appeared,
				denominator: denominator.continuing + denominator.appeared,
			})
		}
	}
	return increases
}

// addGains takes the differences series by series, because a sum would hide that one of them was reset.
func addGains(gains []gain, series Series, times []int64, kind Kind) {
	before, existed := series.latestAt(times[0])
	for i := range gains {
		after, exists := series.latestAt(times[i+1])
		switch {
		case !exists || after.At <= times[i]:
			continue
		case kind == Gauge:
			gains[i].continuing += after.Value
		case existed:
			gains[i].continuing += after.Value - before.Value
			gains[i].unknown = gains[i].unknown || dropped(before.Value, after.Value)
		default:
			gains[i].appeared += after.Value
		}
		if sum := gains[i].continuing + gains[i].appeared; math.IsNaN(sum) || math.IsInf(sum, 0) {
			gains[i] = gain{unknown: true}
		}
		before, existed = after, true
	}
}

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
