package stats

import (
	"cmp"
	"math"
	"slices"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// A pod that hangs serves no requests, so it reports no bad ones and would look better than any other.

const (
	// busyRequests is how many requests a pod should have served before serving almost none means anything.
	busyRequests = 10
	// A pod hangs if it is idle for hangWindows in a row, in which it should have served hangRequests.
	hangWindows  = 4
	hangRequests = 50
	// hangRisk is how unlikely that must be, going by how often stable pods are idle. Standby pods are all the time.
	hangRisk = 0.001
	// maxIdlePods bounds the size of a GateRun.
	maxIdlePods = 20
)

func requestRate(pod Pod) float64 { return pod.Count / max(pod.Seconds, 1e-3) }

func meanRequestRate(pods []Pod) (mean float64) {
	for _, pod := range pods {
		mean += requestRate(pod) / float64(len(pods))
	}
	return mean
}

// learnIdleness counts how often each stable pod is idle while the others are busy.
func (t Test) learnIdleness(pods []Pod, records []*refit.BaselinePod) {
	if t.MinTraffic == 0 {
		return
	}
	rate := meanRequestRate(pods)
	for i, pod := range pods {
		expected := rate * pod.Seconds
		if expected < busyRequests {
			continue
		}
		records[i].BusyWindows++
		if pod.Count < t.MinTraffic*expected {
			records[i].IdleWindows++
		}
	}
}

// observeIdle brings the list of idle candidates up to date. A candidate should serve as many requests as the stable
// pods suggest, and no fewer than the other candidates.
func (t Test) observeIdle(scores *refit.Scores, window Window) {
	scores.Pods = 0
	for _, workload := range window.Workloads {
		if len(workload.Candidate) == 0 {
			continue
		}
		rates := make([]float64, len(workload.Candidate))
		for i, pod := range workload.Candidate {
			rates[i] = requestRate(pod)
		}
		rate := max(meanRequestRate(workload.Stable)*window.CandidateLoad, median(rates))
		for _, pod := range workload.Candidate {
			scores.Pods++
			if pod.Merged == 0 {
				t.updateIdle(scores, pod, rate*pod.Seconds)
			}
		}
	}
}

func (t Test) updateIdle(scores *refit.Scores, pod Pod, expected float64) {
	idle := refit.IdlePod{Pod: pod.Name}
	if i := slices.IndexFunc(scores.Idle, func(each refit.IdlePod) bool { return each.Pod == pod.Name }); i >= 0 {
		idle = scores.Idle[i]
		scores.Idle = slices.Delete(scores.Idle, i, i+1)
	}
	idle.Windows++
	idle.Served += pod.Count
	idle.Expected += expected
	stillIdle := pod.Count <= t.MinTraffic*expected && idle.Served < t.MinTraffic*idle.Expected
	if stillIdle && len(scores.Idle) < maxIdlePods {
		scores.Idle = append(scores.Idle, idle)
	}
}

// idleResult reports whether candidates hang, or look as if they do.
func idleResult(scores *refit.Scores) (Result, bool) {
	var suspects, proven []refit.IdlePod
	for _, idle := range scores.Idle {
		if idle.Expected >= busyRequests {
			suspects = append(suspects, idle)
		}
		if idle.Windows >= hangWindows && idle.Expected >= hangRequests {
			proven = append(proven, idle)
		}
	}
	switch {
	case unusuallyIdle(scores, proven):
		return Result{Outcome: refit.OutcomeFail, Cause: Idle, IdlePod: proven[0]}, true
	case unusuallyIdle(scores, suspects):
		return Result{Outcome: refit.OutcomeInconclusive, LooksWorse: true, Cause: Idle, IdlePod: suspects[0]}, true
	default:
		return Result{}, false
	}
}

// unusuallyIdle reports whether so many pods would hardly be idle for so long, if they behaved as the stable pods have.
func unusuallyIdle(scores *refit.Scores, pods []refit.IdlePod) bool {
	if len(pods) == 0 {
		return false
	}
	longest := slices.MaxFunc(pods, func(a, b refit.IdlePod) int { return cmp.Compare(a.Windows, b.Windows) })
	windows := float64(max(hangWindows, longest.Windows))
	var chancePerPod refit.Amount
	for _, workload := range scores.Baseline.Workloads {
		for _, record := range workload.Pods {
			idleShare := float64(record.IdleWindows) / float64(max(1, record.BusyWindows))
			chancePerPod = plus(chancePerPod, refit.Amount{Sum: math.Pow(idleShare, windows), Count: 1})
		}
	}
	count := int32(len(pods))
	return ChanceOfAtLeast(count, max(count, scores.Pods), Value(chancePerPod)) < hangRisk
}

// ChanceOfAtLeast is the probability that at least count of so many pods are affected, if each is with probability p.
// That is the upper tail of the binomial distribution. Its terms are kept as logarithms, because they underflow for
// many pods.
func ChanceOfAtLeast(count, of int32, p float64) float64 {
	if p >= 1 {
		return 1
	}
	n := float64(of)
	chanceOfFewer := 0.0
	logTerm := n * math.Log1p(-p)
	for k := range count {
		chanceOfFewer += math.Exp(logTerm)
		logTerm += math.Log((n-float64(k))/float64(k+1)) + math.Log(p/(1-p))
	}
	return 1 - chanceOfFewer
}
