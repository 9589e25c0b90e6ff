package stats

import (
	"math"
	"slices"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Cause is the reason for a result.
type Cause int

const (
	// TooLittleData is inconclusive: more windows will tell.
	TooLittleData Cause = iota
	// PodsDiffer is inconclusive: the pods differ too much among themselves for so few of them to tell.
	PodsDiffer
	// OverTolerance fails, or is inconclusive while it could be chance.
	OverTolerance
	// Idle fails, or is inconclusive at first.
	Idle
	// WorseThanBefore is inconclusive: the candidate has become worse since there were last stable pods to compare with.
	WorseThanBefore
	// WithinTolerance passes.
	WithinTolerance
	// Negligible passes.
	Negligible
)

// Result is what the evidence shows so far.
type Result struct {
	Outcome refit.Outcome
	Cause   Cause
	// LooksWorse is set if the candidate seems worse and that is not proven yet. No step ends meanwhile.
	LooksWorse bool
	// WorseOnPods is set with LooksWorse if it is proven that these pods are worse, but not that the revision is the
	// cause.
	// It is their number. Only more candidate pods can tell.
	WorseOnPods int32

	// Workload is set if the result is about one workload of a fleet. Tally has the sums that it is based on.
	Workload string
	Tally    refit.Tally
	// IdlePod is set for the cause Idle.
	IdlePod refit.IdlePod
	// RequestsNeeded estimates how many more requests to the candidate a comparison with too little data needs, if the two
	// sides are alike. It is infinite if no number would do.
	RequestsNeeded float64
}

// Result reads the evidence.
func (t Test) Result(evidence *refit.ComparisonEvidence) Result {
	scores := &evidence.Scores
	var adverse []Result
	if result, found := idleResult(scores); found {
		adverse = append(adverse, result)
	}
	for _, group := range scores.Groups {
		for _, all := range t.views(group.All, &scores.Baseline) {
			if result, found := t.examine(group, all).worseResult(); found {
				adverse = append(adverse, result)
			}
		}
	}
	if i := slices.IndexFunc(adverse, func(result Result) bool { return result.Outcome == refit.OutcomeFail }); i >= 0 {
		return adverse[i]
	}
	if len(adverse) > 0 {
		return adverse[0]
	}

	tally, _ := t.clearingTally(scores)
	switch {
	case t.worseThanBefore(scores, tally):
		return Result{Outcome: refit.OutcomeInconclusive, LooksWorse: true, Cause: WorseThanBefore, Tally: tally}
	case scores.Cleared && (t.CountsRequests || t.anyView(tally, scores, view.matters)):
		return Result{Outcome: refit.OutcomePass, Cause: WithinTolerance, Tally: tally}
	case scores.Cleared || shownNegligible(scores):
		return Result{Outcome: refit.OutcomePass, Cause: Negligible, Tally: tally}
	default:
		return t.inconclusiveResult(evidence, tally)
	}
}

func (t Test) anyView(tally refit.Tally, scores *refit.Scores, test func(view) bool) bool {
	return slices.ContainsFunc(t.views(tally, &scores.Baseline), test)
}

func (t Test) inconclusiveResult(evidence *refit.ComparisonEvidence, tally refit.Tally) Result {
	scores := &evidence.Scores
	result := Result{Outcome: refit.OutcomeInconclusive, Tally: tally}
	enoughData := tally.Windows >= fullWindows/2 && (!t.CountsRequests || t.varianceLacking(scores, tally) <= 0)
	switch {
	case enoughData && t.anyView(tally, scores, func(v view) bool { return v.over(t.Tolerance) }):
		result.Cause = OverTolerance
	case enoughData && !t.anyView(tally, scores, func(v view) bool { return !v.withinMargin() }):
		result.Cause = PodsDiffer
	case t.CountsRequests:
		result.RequestsNeeded = t.requestsNeeded(evidence, tally)
	}
	return result
}

// varianceLacking is how much a tally's variance has to grow before most healthy candidates pass. That variance is the
// number of bad requests, times the two sides' shares of the traffic.
func (t Test) varianceLacking(scores *refit.Scores, tally refit.Tally) float64 {
	needed := func(score, margin float64) float64 { return math.Pow(score/math.Log(margin), 2) }
	// Half of all healthy candidates score better than they should on average. This much more covers most of the rest.
	const extra = 0.5
	narrow := needed(passScore+extra, t.Margin())
	wide := needed(passScore, t.WideMargin()) * dispersionOf(&scores.Baseline)
	return max(narrow, wide) - tally.Ratio.Variance
}

func (t Test) requestsNeeded(evidence *refit.ComparisonEvidence, tally refit.Tally) float64 {
	candidate, stable := evidence.Candidate, evidence.Stable
	errorRate := float64(candidate.Bad+stable.Bad) / float64(max(1, candidate.Total+stable.Total))
	needed := t.requestsUntilNegligible(&evidence.Scores, errorRate)
	if errorRate == 0 || stable.Total == 0 {
		return needed
	}
	stableShare := float64(stable.Total) / float64(candidate.Total+stable.Total)
	return min(needed, max(0, t.varianceLacking(&evidence.Scores, tally))/(errorRate*stableShare))
}
