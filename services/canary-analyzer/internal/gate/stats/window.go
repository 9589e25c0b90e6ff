package stats

import (
	"time"
)

// Counts are the requests of one pod, or of several together.
type Counts struct{ Bad, Total float64 }

func (c Counts) plus(other Counts) Counts {
	return Counts{Bad: c.Bad + other.Bad, Total: c.Total + other.Total}
}

func (c Counts) share() float64 { return c.Bad / c.Total }

// Side has the counts of each pod of one revision that had requests.
type Side []Counts

// Sum returns the requests of all its pods.
func (s Side) Sum() Counts {
	var sum Counts
	for _, pod := range s {
		sum = sum.plus(pod)
	}
	return sum
}

// Workload is the pods that do the same work. They are compared only with each other, because error rates differ far
// more between workloads than between revisions.
type Workload struct {
	Name              string
	Candidate, Stable Side
}

// Window is the requests of one span of time.
type Window struct {
	Start, End time.Time
	Workloads  []Workload
}

// maxGroups is the most groups that a side's pods are divided into, which bounds the work for a large side.
const maxGroups = 10

// group returns the requests of the side's i-th group of pods. An i beyond the last group wraps around.
func (s Side) group(i int) Counts {
	groups := min(len(s), maxGroups)
	var sum Counts
	for j := i % groups; j < len(s); j += groups {
		sum = sum.plus(s[j])
	}
	return sum
}

// sidePicker says which side a test expects to have more than its share of the bad requests.
type sidePicker func(Workload) (tested, other Side)

func candidateSide(w Workload) (tested, other Side) { return w.Candidate, w.Stable }

func stableSide(w Workload) (tested, other Side) { return w.Stable, w.Candidate }

// excess is the tested side's bad requests, divided by those expected of it if its error rate were factor times the
// other side's. If its rate is no higher than that, the excess is at most 1 on average.
//
// A side that has most of the traffic is expected to have nearly all the errors, so as a whole it could never show an
// excess. Each group of its pods is therefore compared with the whole other side, and the results are averaged.
func excess(workloads []Workload, pick sidePicker, factor float64) float64 {
	groups := 1
	otherSums := make([]Counts, len(workloads))
	for i, workload := range workloads {
		tested, other := pick(workload)
		groups = max(groups, min(len(tested), maxGroups))
		otherSums[i] = other.Sum()
	}
	var sum float64
	for group := range groups {
		var seen, expected float64
		for i, workload := range workloads {
			tested, _ := pick(workload)
			own, other := tested.group(group), otherSums[i]
			seen += own.Bad
			expected += (own.Bad + other.Bad) * factor * own.Total / (factor*own.Total + other.Total)
		}
		// A window with no bad requests is no evidence either way.
		if expected == 0 {
			sum++
		} else {
			sum += seen / expected
		}
	}
	return sum / float64(groups)
}
