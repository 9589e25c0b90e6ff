package stats

import (
	"slices"
	"time"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Window is what the pods measured in one span of time.
type Window struct {
	Start, End time.Time
	Workloads  []Workload
	// CandidateLoad is how many requests a candidate pod should get for each one that a stable pod gets. It is 1, unless a
	// Canary's route divides the traffic. It is 0 if that is not known.
	CandidateLoad float64
}

// Workload is the pods that do the same work. They are compared only with each other, because values differ far more
// between workloads than between revisions.
type Workload struct {
	Name              string
	Candidate, Stable []Pod
}

// Pod is what one pod measured in a window.
type Pod struct {
	// Name is the pod's namespace and name. ID is short, and differs for a later pod with the same name.
	Name, ID string
	// Amount gives the pod's value. It has the bad requests and all requests, or a histogram's sum and count. For a gauge
	// or a rate it has the value, and a count of 1.
	refit.Amount
	// Seconds is how much time the pod's scrapes cover, which need not be the window's length.
	Seconds float64
	// Settled is set for a candidate that is well past its warm-up.
	Settled bool
	// SecondHalf is set for every second candidate of a workload, in the order in which they were updated.
	SecondHalf bool
	// Merged is set if this is a whole side, as a proxy reports it. It is the number of that side's pods.
	Merged int
}

// Sides returns what all the candidate pods measured, and what the stable pods of the same workloads did.
func (w Window) Sides() (candidate, stable refit.Amount) {
	for _, workload := range w.Workloads {
		if own := total(workload.Candidate); own.Count > 0 {
			candidate = plus(candidate, own)
			stable = plus(stable, total(workload.Stable))
		}
	}
	return candidate, stable
}

// Value divides an amount's sum by its count. It is zero for an empty amount.
func Value(amount refit.Amount) float64 {
	if amount.Count == 0 {
		return 0
	}
	return amount.Sum / amount.Count
}

func plus(a, b refit.Amount) refit.Amount {
	return refit.Amount{Sum: a.Sum + b.Sum, Count: a.Count + b.Count}
}

func total(pods []Pod) (sum refit.Amount) {
	for _, pod := range pods {
		sum = plus(sum, pod.Amount)
	}
	return sum
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
