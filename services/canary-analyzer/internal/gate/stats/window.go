// Package stats compares two arms' shares of bad requests by tests that stay valid however often
// they are looked at.
//
// Each test is a bet against a hypothesis, settled once a window. If the hypothesis is true the bet is at
// best fair, so its wealth ever reaches twenty times the stake in at most one run in twenty. A bet is on
// which arm a window's bad requests fell in, given how many there were, so whatever hits both arms alike
// cancels out. It wins no more for a thousand of them than for ten, so errors that clump do not mislead it.
package stats

import "time"

// Counts are the requests of one pod, or of several.
type Counts struct{ Bad, Total float64 }

func (c Counts) plus(other Counts) Counts { return Counts{c.Bad + other.Bad, c.Total + other.Total} }

func (c Counts) share() float64 { return c.Bad / c.Total }

// Arm is the pods on one revision that had requests.
type Arm []Counts

// Sum returns all their requests.
func (a Arm) Sum() (sum Counts) {
	for _, pod := range a {
		sum = sum.plus(pod)
	}
	return sum
}

// Stratum is one workload. Its pods are compared only with each other.
type Stratum struct {
	Workload          string
	Candidate, Stable Arm
}

// Window is what happened in one span of time.
type Window struct {
	Start, End time.Time
	Strata     []Stratum
}

// maxParts bounds the work for a large arm.
const maxParts = 10

// part returns the i-th of the groups that an arm is cut into, going round as often as it takes.
func (a Arm) part(i int) (sum Counts) {
	parts := min(len(a), maxParts)
	for j := i % parts; j < len(a); j += parts {
		sum = sum.plus(a[j])
	}
	return sum
}

// sides says which arm a bet expects to have more than its share.
type sides func(Stratum) (suspect, other Arm)

func candidateSide(s Stratum) (suspect, other Arm) { return s.Candidate, s.Stable }

func stableSide(s Stratum) (suspect, other Arm) { return s.Stable, s.Candidate }

// surprise is the suspect arm's bad requests over those to be expected of it if its share were factor
// times the other's. If it is no more than that, the mean of this is at most 1.
//
// An arm that has most of the traffic is expected to have nearly all the errors, and could never surprise.
// So each of its pods is set against the whole other arm, and the results are averaged.
func surprise(strata []Stratum, side sides, factor float64) float64 {
	parts, others := 1, make([]Counts, len(strata))
	for i, stratum := range strata {
		suspect, other := side(stratum)
		parts, others[i] = max(parts, min(len(suspect), maxParts)), other.Sum()
	}
	var sum float64
	for part := range parts {
		var seen, expected float64
		for i, stratum := range strata {
			suspect, _ := side(stratum)
			own := suspect.part(part)
			seen += own.Bad
			expected += (own.Bad + others[i].Bad) * factor * own.Total / (factor*own.Total + others[i].Total)
		}
		if expected == 0 {
			seen, expected = 1, 1
		}
		sum += seen / expected
	}
	return sum / float64(parts)
}
