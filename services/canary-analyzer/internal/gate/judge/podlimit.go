package judge

import (
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

// A check can prove that the candidate pods are worse, and still not know whether their revision is the cause. A new
// pod may just have landed on a bad node. Only more pods can tell, but the next step may put a real regression on half
// of all pods.
// So that step begins with a limit on its pods, which is doubled for as long as the question is open.

// endToAddPods ends a step whose pods are too few to decide a check, and limits the next one.
func (s step) endToAddPods(quota int32) refit.Verdict {
	verdict := s.endIfApproved(quota, "Passed", "")
	if verdict.Action == refit.ActionPromote {
		s.status.PodLimit = 2 * quota
	}
	return verdict
}

// limitPods returns the verdict of a step that has a limit. It lifts the limit once no check looks worse, or once the
// limit has reached the step's own size.
func (s step) limitPods(quota int32, checks finding) (refit.Verdict, bool) {
	status := s.status
	if status.PodLimit == 0 {
		return refit.Verdict{}, false
	}
	addedPodsMeasured := 2*checks.worseOnPods > min(status.PodLimit, bus.SampleSize)
	if addedPodsMeasured {
		status.PodLimit *= 2
		status.InconclusiveSince = nil
	}
	if status.PodLimit >= quota || !checks.blocksStep {
		status.PodLimit = 0
		status.InconclusiveSince = nil
		return refit.Verdict{}, false
	}
	checks.message = "limited to " + countOfPods(status.PodLimit) + " by " + checks.message
	verdict := s.awaitEvidence(status.PodLimit, checks)
	// Under onInconclusive: Proceed the deadline lifts the limit. The step itself has still to be taken.
	if verdict.Action == refit.ActionPromote || verdict.Reason == ReasonAwaitingApproval {
		status.PodLimit = 0
		return refit.Verdict{}, false
	}
	return verdict, true
}
