package windows

import (
	"cmp"
	"hash/fnv"
	"slices"
	"strconv"
	"time"

	"refit.dev/services/canary-analyzer/internal/gate/stats"
	"refit.dev/shared/bus"
)

// Span is the time to cut into windows, and the pods to measure.
type Span struct {
	From, To time.Time
	Interval time.Duration
	// A pod is measured once it has been ready for Warmup. It is settled once it has been ready for Settle.
	Warmup, Settle     time.Duration
	Candidates, Stable []bus.PodSample
	// CandidateLoad is that of each window.
	CandidateLoad float64
	// Merged is set if the series are of CandidateSide and StableSide, and not of pods.
	Merged bool
}

// WarmAt reports whether a pod had been ready for the whole warm-up at a time.
func (s Span) WarmAt(pod bus.PodSample, at time.Time) bool {
	return readyFor(pod.ReadySince, s.Warmup, at)
}

func readyFor(readySince time.Time, length time.Duration, at time.Time) bool {
	return !readySince.IsZero() && !readySince.Add(length).After(at)
}

// Subject is what a value is measured for: one ready pod, or in a merged span a whole side.
type Subject struct {
	// Pod has no amount yet.
	stats.Pod
	Workload    string
	IsCandidate bool
	// ReadySince is when its first pod became ready, and allReadySince when its last did.
	ReadySince, allReadySince time.Time
}

// Subjects lists the candidates, and then the stable pods.
func (s Span) Subjects() []Subject {
	if s.Merged {
		return slices.Concat(mergedSubject(CandidateSide, s.Candidates), mergedSubject(StableSide, s.Stable))
	}
	// A pod stays in its half as later ones are updated. Otherwise one bad pod could count in both.
	candidates := slices.Clone(s.Candidates)
	slices.SortFunc(candidates, func(a, b bus.PodSample) int {
		return cmp.Or(a.UpdatedAt.Compare(b.UpdatedAt), cmp.Compare(a.Name, b.Name))
	})
	subjects := make([]Subject, 0, len(candidates)+len(s.Stable))
	second := map[string]bool{}
	for _, pod := range candidates {
		subject := subjectOf(pod)
		subject.IsCandidate = true
		subject.SecondHalf = second[pod.Workload]
		second[pod.Workload] = !subject.SecondHalf
		subjects = append(subjects, subject)
	}
	for _, pod := range s.Stable {
		subjects = append(subjects, subjectOf(pod))
	}
	return slices.DeleteFunc(subjects, func(subject Subject) bool { return subject.ReadySince.IsZero() })
}

// WarmCandidates returns those of the subjects that are candidates, and were warm throughout the span's last interval.
func (s Span) WarmCandidates(subjects []Subject) []Subject {
	return slices.DeleteFunc(slices.Clone(subjects), func(subject Subject) bool {
		return !subject.IsCandidate || !readyFor(subject.ReadySince, s.Warmup+s.Interval, s.To)
	})
}

func subjectOf(pod bus.PodSample) Subject {
	name := PodName(pod.Namespace, pod.Name)
	hash := fnv.New32a()
	hash.Write([]byte(name + string(pod.UID)))
	return Subject{
		Pod: stats.Pod{Name: name, ID: strconv.FormatUint(uint64(hash.Sum32()), 36)},
		// Package stats takes an empty name for all workloads together.
		Workload:      cmp.Or(pod.Workload, pod.Namespace),
		ReadySince:    pod.ReadySince,
		allReadySince: pod.ReadySince,
	}
}

// mergedSubject returns nothing for a side that has no ready pod.
func mergedSubject(side string, pods []bus.PodSample) []Subject {
	var times []time.Time
	for _, pod := range pods {
		if !pod.ReadySince.IsZero() {
			times = append(times, pod.ReadySince)
		}
	}
	if len(times) == 0 {
		return nil
	}
	return []Subject{{
		Pod:           stats.Pod{Name: side, ID: side, Merged: len(times)},
		Workload:      "all",
		IsCandidate:   side == CandidateSide,
		ReadySince:    slices.MinFunc(times, time.Time.Compare),
		allReadySince: slices.MaxFunc(times, time.Time.Compare),
	}}
}

// Assemble makes a window from what was measured for each subject. measure reports false for a subject with no data.
//
// A subject that became warm during the window is left out: both sides have to cover the same moments, or an outage
// that hits both could show on only one. If there are candidates, so are the stable pods of workloads that have none.
func (s Span) Assemble(subjects []Subject, start, end time.Time, measure func(*Subject) bool) stats.Window {
	window := stats.Window{Start: start, End: end, CandidateLoad: s.CandidateLoad}
	for _, subject := range subjects {
		i := slices.IndexFunc(window.Workloads, func(each stats.Workload) bool { return each.Name == subject.Workload })
		hasNoCandidates := i < 0 && !subject.IsCandidate && len(s.Candidates) > 0
		if hasNoCandidates || !readyFor(subject.ReadySince, s.Warmup, start) || !measure(&subject) {
			continue
		}
		if i < 0 {
			i = len(window.Workloads)
			window.Workloads = append(window.Workloads, stats.Workload{Name: subject.Workload})
		}
		workload := &window.Workloads[i]
		if subject.IsCandidate {
			subject.Settled = readyFor(subject.allReadySince, s.Settle, start)
			workload.Candidate = append(workload.Candidate, subject.Pod)
		} else {
			workload.Stable = append(workload.Stable, subject.Pod)
		}
	}
	return window
}
