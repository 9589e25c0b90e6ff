package windows

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
)

// One endpoint is often scraped several times over: by two Prometheus replicas whose series are merged, or by two jobs
// or Services. Each of its series then comes as several copies, which differ in a label and in their scrape times. That
// label can have any name, so this file recognises copies by their times and values.

// maxSkew is how far the time of a sample may be from the moment at which its value was read, in milliseconds.
const maxSkew = 2000

// An exporter may give each series times of its own. These bound the work for one endpoint that does.
const (
	maxScrapes = 8
	maxTimes   = 20_000
)

// endpoint is one thing that Prometheus scrapes for a pod.
type endpoint struct {
	pod                 string
	instance, container model.LabelValue
}

// member is a series with its part in the check.
type member struct {
	Series
	isDenominator bool
}

// scrape is the series that one scraper reads from an endpoint. They have their samples at the same times.
type scrape struct {
	scraper string
	times   []int64
	members []member
}

// byEndpoint groups the series. It leaves out the samples from before the time that since gives for their pod, and the
// pods that since lacks.
func byEndpoint(data Data, since map[string]int64) map[endpoint][]member {
	groups := map[endpoint][]member{}
	add := func(all []Series, isDenominator bool) {
		for _, series := range all {
			start, wanted := since[series.Pod]
			first, _ := series.find(start)
			series.Samples = series.Samples[first:]
			if wanted && len(series.Samples) > 0 {
				key := endpoint{series.Pod, series.Labels[model.InstanceLabel], series.Labels["container"]}
				groups[key] = append(groups[key], member{Series: series, isDenominator: isDenominator})
			}
		}
	}
	add(data.Denominators, true)
	add(data.Numerators, false)

	// One job may label a series with its container, while another job for the same endpoint does not.
	named := map[endpoint][]endpoint{}
	for key := range groups {
		if key.container != "" {
			unnamed := endpoint{pod: key.pod, instance: key.instance}
			named[unnamed] = append(named[unnamed], key)
		}
	}
	for unnamed, keys := range named {
		if len(keys) == 1 {
			groups[keys[0]] = append(groups[keys[0]], groups[unnamed]...)
			delete(groups, unnamed)
		}
	}
	return groups
}

// scraperOf returns the labels that usually tell scrapers apart. They matter only if two scrape at the very same times.
func scraperOf(labels model.Metric) string {
	var parts []string
	for name, value := range labels {
		if name == model.JobLabel || strings.Contains(string(name), "replica") {
			parts = append(parts, string(name)+"="+string(value))
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, ",")
}

// scrapesOf sorts an endpoint's series into scrapes. The first is the one to go by: it has denominators, if any has,
// and otherwise the most samples.
func scrapesOf(members []member) []*scrape {
	var scrapes []*scrape
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(len(b.Samples), len(a.Samples)) })
	for _, each := range members {
		scraper := scraperOf(each.Labels)
		i := slices.IndexFunc(scrapes, func(s *scrape) bool { return s.scraper == scraper && s.sharesTimeWith(each.Series) })
		if i < 0 && len(scrapes) == maxScrapes {
			i = maxScrapes - 1
		} else if i < 0 {
			i = len(scrapes)
			scrapes = append(scrapes, &scrape{scraper: scraper})
		}
		scrapes[i].add(each)
	}
	mostTimes := 0
	for _, each := range scrapes {
		mostTimes = max(mostTimes, len(each.times))
	}
	rank := func(s *scrape) int {
		// Of two scrapers with the same interval, either can have one more scrape within the range of a query.
		times := min(len(s.times), mostTimes-1)
		if slices.ContainsFunc(s.members, func(each member) bool { return each.isDenominator }) {
			return mostTimes + times
		}
		return times
	}
	// Equal scrapes are ordered by their labels, so that one measurement after another goes by the same one.
	slices.SortStableFunc(scrapes, func(a, b *scrape) int {
		return cmp.Or(
			cmp.Compare(rank(b), rank(a)),
			cmp.Compare(a.scraper, b.scraper),
			cmp.Compare(a.members[0].Labels.String(), b.members[0].Labels.String()),
		)
	})
	return scrapes
}

func (s *scrape) has(at int64) bool {
	_, found := slices.BinarySearch(s.times, at)
	return found
}

func (s *scrape) sharesTimeWith(series Series) bool {
	return slices.ContainsFunc(series.Samples, func(sample Sample) bool { return s.has(sample.At) })
}

func (s *scrape) add(each member) {
	s.members = append(s.members, each)
	s.times = slices.Grow(s.times, max(0, len(each.Samples)-len(s.times)))
	i := 0
	for _, sample := range each.Samples {
		for i < len(s.times) && s.times[i] < sample.At {
			i++
		}
		if isNew := i == len(s.times) || s.times[i] != sample.At; isNew && len(s.times) < maxTimes {
			s.times = slices.Insert(s.times, i, sample.At)
		}
	}
}

// constant returns a label's value, if it is the same on all the scrape's series.
func (s *scrape) constant(label model.LabelName) (model.LabelValue, bool) {
	value := s.members[0].Labels[label]
	return value, !slices.ContainsFunc(s.members, func(each member) bool { return each.Labels[label] != value })
}

// withoutCopiesOf returns those of the scrape's members that are no copies of another scrape's. Some may be left:
// Thanos can give one series the times of one replica, and the next series those of the other.
func (s *scrape) withoutCopiesOf(original *scrape, kind Kind, members []member) []member {
	var copyLabels []model.LabelName
	for label := range model.LabelSet(s.members[0].Labels).Merge(model.LabelSet(original.members[0].Labels)) {
		own, ownConstant := s.constant(label)
		other, otherConstant := original.constant(label)
		if ownConstant && otherConstant && own != other {
			copyLabels = append(copyLabels, label)
		}
	}
	type identity struct {
		labels        model.Fingerprint
		isDenominator bool
	}
	identityOf := func(each member) identity {
		labels := each.Labels.Clone()
		for _, label := range copyLabels {
			delete(labels, label)
		}
		return identity{labels.Fingerprint(), each.isDenominator}
	}
	originals := map[identity]Series{}
	for _, each := range original.members {
		originals[identityOf(each)] = each.Series
	}
	return slices.DeleteFunc(slices.Clone(members), func(each member) bool {
		series, found := originals[identityOf(each)]
		return found && agree(each.Series, series, kind)
	})
}

// agree reports whether a's samples could have been read from the same counter or gauge as b's. Those at the same times
// must be nearly equal. Of the others, some may be out of order, because a counter may have been reset.
func agree(a, b Series, kind Kind) bool {
	outOfOrder := 0
	for _, sample := range a.Samples {
		i, sameTime := b.find(sample.At)
		if sameTime && math.Abs(sample.Value-b.Samples[i].Value) > math.Abs(sample.Value)/100 {
			return false
		}
		if !sameTime && kind != Gauge && isOutOfOrder(sample, b) {
			outOfOrder++
		}
	}
	return 2*outOfOrder < len(a.Samples)
}

func isOutOfOrder(sample Sample, other Series) bool {
	earlier, hasEarlier := other.latestAt(sample.At - maxSkew)
	later, _ := other.find(sample.At + maxSkew)
	tooLow := hasEarlier && sample.Value < earlier.Value
	tooHigh := later < len(other.Samples) && sample.Value > other.Samples[later].Value
	return tooLow || tooHigh
}

// oneCopy returns one copy of each of an endpoint's series, and the scrape whose times to count them by.
func oneCopy(members []member, kind Kind) (main *scrape, kept []member) {
	scrapes := scrapesOf(members)
	kept = slices.Clone(scrapes[0].members)
	for i, later := range scrapes[1:] {
		rest := later.members
		for _, earlier := range scrapes[:i+1] {
			rest = later.withoutCopiesOf(earlier, kind, rest)
		}
		kept = append(kept, rest...)
	}
	return scrapes[0], kept
}
