package windows

import (
	"cmp"
	"math"
	"slices"
)

// increase is what one scrape target's counters gained from one scrape to the next. Its times are Unix milliseconds.
type increase struct {
	from, to   int64
	bad, total float64
}

type scrapeTarget struct {
	pod  Pod
	name string
}

func targetOf(series Series) scrapeTarget {
	return scrapeTarget{pod: series.Pod, name: series.ScrapeTarget}
}

// increasesByPod takes the differences series by series, because a sum would hide that one of them was reset.
func increasesByPod(counters Counters) map[Pod][]increase {
	byTarget := emptyIncreases(counters)
	for _, series := range counters.Total {
		eachGain(series, byTarget[targetOf(series)], func(into *increase, gain float64) {
			into.total += gain
			if counters.MarksGood {
				into.bad += gain
			}
		})
	}
	for _, series := range counters.Marked {
		eachGain(series, byTarget[targetOf(series)], func(into *increase, gain float64) {
			if counters.MarksGood {
				into.bad -= gain
			} else {
				into.bad += gain
			}
		})
	}
	byPod := map[Pod][]increase{}
	for key, increases := range byTarget {
		byPod[key.pod] = append(byPod[key.pod], increases...)
	}
	return byPod
}

// emptyIncreases returns an increase of zero for each two consecutive scrapes of each target.
func emptyIncreases(counters Counters) map[scrapeTarget][]increase {
	scrapes := scrapeTimes(counters.Total)
	// The two queries are sent one after the other, so one may have a scrape that the other lacks. A scrape with a total
	// and no good requests would count as all bad.
	if counters.MarksGood {
		for key, markedTimes := range scrapeTimes(counters.Marked) {
			scrapes[key] = slices.DeleteFunc(scrapes[key], func(at int64) bool {
				_, found := slices.BinarySearch(markedTimes, at)
				return !found
			})
		}
	}
	byTarget := make(map[scrapeTarget][]increase, len(scrapes))
	for key, times := range scrapes {
		for i := 1; i < len(times); i++ {
			byTarget[key] = append(byTarget[key], increase{from: times[i-1], to: times[i]})
		}
	}
	return byTarget
}

// scrapeTimes returns the sorted times at which each target was scraped.
func scrapeTimes(all []Series) map[scrapeTarget][]int64 {
	scrapes := map[scrapeTarget][]int64{}
	for _, series := range all {
		key := targetOf(series)
		for _, sample := range series.Samples {
			scrapes[key] = append(scrapes[key], sample.At)
		}
	}
	for key, times := range scrapes {
		slices.Sort(times)
		scrapes[key] = slices.Compact(times)
	}
	return scrapes
}

// eachGain calls add with what a series gained in each of its target's increases.
//
// A counter that drops has been reset, and counts from zero. So does one that was not in the scrape before, because
// client libraries often create a series only with its first error.
// https://prometheus.io/docs/concepts/metric_types/#counter
func eachGain(series Series, increases []increase, add func(into *increase, gain float64)) {
	endsAt := func(each increase, at int64) int { return cmp.Compare(each.to, at) }
	for i, sample := range series.Samples {
		j, found := slices.BinarySearchFunc(increases, sample.At, endsAt)
		if !found {
			continue
		}
		gain := sample.Value
		if i > 0 {
			if previous := series.Samples[i-1]; previous.At == increases[j].from && previous.Value <= sample.Value {
				gain -= previous.Value
			}
		}
		if gain > 0 && !math.IsInf(gain, 0) {
			add(&increases[j], gain)
		}
	}
}

// PodWithoutEdge finds a pod whose histogram has no bucket for the good requests. They would all count as bad.
func (c Counters) PodWithoutEdge() (Pod, bool) {
	if !c.MarksGood {
		return Pod{}, false
	}
	marked := scrapeTimes(c.Marked)
	for _, series := range c.Total {
		if marked[targetOf(series)] == nil {
			return series.Pod, true
		}
	}
	return Pod{}, false
}

// PodWithoutTotal finds a pod with bad requests from a scrape target that has no total. They would not be counted, and
// the pod would seem to have no errors.
func (c Counters) PodWithoutTotal() (Pod, bool) {
	totals := scrapeTimes(c.Total)
	for _, series := range c.Marked {
		if len(series.Samples) > 0 && totals[targetOf(series)] == nil {
			return series.Pod, true
		}
	}
	return Pod{}, false
}
