package windows

import (
	"cmp"
	"math"
	"slices"
)

// increase is what one target's counters gained between two scrapes.
type increase struct {
	from, to   int64
	bad, total float64
}

type target struct {
	pod  Pod
	name string
}

// increases takes differences series by series, since a sum would hide one of them being reset.
func increases(counters Counters) map[Pod][]increase {
	scrapes := scrapesOf(counters.Total)
	// The two are read one after the other. A scrape that only one of them has would pass for all bad.
	if counters.MarksGood {
		for key, times := range scrapesOf(counters.Marked) {
			scrapes[key] = slices.DeleteFunc(
				scrapes[key],
				func(at int64) bool { _, found := slices.BinarySearch(times, at); return !found },
			)
		}
	}
	steps := make(map[target][]increase, len(scrapes))
	for key, times := range scrapes {
		for i := 1; i < len(times); i++ {
			steps[key] = append(steps[key], increase{from: times[i-1], to: times[i]})
		}
	}
	for _, series := range counters.Total {
		gains(series, steps[target{series.Pod, series.Target}], func(step *increase, gain float64) {
			if step.total += gain; counters.MarksGood {
				step.bad += gain
			}
		})
	}
	for _, series := range counters.Marked {
		gains(series, steps[target{series.Pod, series.Target}], func(step *increase, gain float64) {
			if counters.MarksGood {
				gain = -gain
			}
			step.bad += gain
		})
	}
	byPod := map[Pod][]increase{}
	for key, found := range steps {
		byPod[key.pod] = append(byPod[key.pod], found...)
	}
	return byPod
}

func scrapesOf(all []Series) map[target][]int64 {
	scrapes := map[target][]int64{}
	for _, series := range all {
		key := target{series.Pod, series.Target}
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

// LacksEdge finds a pod whose histogram has no bucket to mark the good requests. They would all count as bad.
func (c Counters) LacksEdge() (Pod, bool) {
	if c.MarksGood {
		marked := scrapesOf(c.Marked)
		for _, series := range c.Total {
			if marked[target{series.Pod, series.Target}] == nil {
				return series.Pod, true
			}
		}
	}
	return Pod{}, false
}

// Unpaired finds a pod with bad requests from a target that has no total. They would not be counted, and
// the pod would pass for flawless.
func (c Counters) Unpaired() (Pod, bool) {
	totals := scrapesOf(c.Total)
	for _, series := range c.Marked {
		if len(series.Samples) > 0 && totals[target{series.Pod, series.Target}] == nil {
			return series.Pod, true
		}
	}
	return Pod{}, false
}

// gains tells what a series gained in each step. One that drops has been reset. So has one that was not in
// the scrape before: clients often create a series with its first error.
func gains(series Series, steps []increase, add func(*increase, float64)) {
	for i, sample := range series.Samples {
		j, found := slices.BinarySearchFunc(
			steps,
			sample.At,
			func(step increase, at int64) int { return cmp.Compare(step.to, at) },
		)
		gain := sample.Value
		if found && i > 0 && series.Samples[i-1].At == steps[j].from && series.Samples[i-1].Value <= gain {
			gain -= series.Samples[i-1].Value
		}
		if found && gain > 0 && !math.IsInf(gain, 0) {
			add(&steps[j], gain)
		}
	}
}
