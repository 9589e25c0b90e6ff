package judge

import (
	"fmt"
	"slices"

	"refit.dev/services/canary-analyzer/internal/gate/stats"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

const (
	// significance is how unlikely the candidates' failures must be, at the stable pods' rate, to count against them.
	significance = 0.05
	// minReadyShare is the share of candidates that a step needs ready, if the stable pods do no better.
	minReadyShare = 0.9
)

// finding is the result of looking at pod health, or at a check.
type finding struct {
	outcome refit.Outcome
	// blocksStep is set on an inconclusive check that keeps any step from ending. Otherwise it blocks only the last.
	blocksStep bool
	// worseOnPods is set if the step waits only because so many candidate pods are worse, and more pods must show why.
	worseOnPods int32
	reason      string
	message     string
}

// judgeHealth looks for candidate pods that exit or do not become ready, more than the stable pods do. A problem that
// both sides have is more likely caused by something that they both depend on.
func judgeHealth(settings Settings, progress bus.Progress) finding {
	if failure, failed := findExits(progress); failed {
		return failure
	}
	candidate := progress.Health.Candidate
	late := pastReadyTimeout(settings, progress)
	switch {
	case len(late) > 0 && moreOftenUnready(progress.Health):
		pod := late[0]
		message := fmt.Sprintf("pod %s/%s was not ready within %s.", pod.Namespace, pod.Name, settings.ReadyTimeout)
		return finding{outcome: refit.OutcomeFail, reason: "ReadyTimeout", message: message + describeProblem(pod)}
	case onlyUsualFewUnready(settings, progress):
		return finding{outcome: refit.OutcomePass}
	case len(late) > 0:
		const message = "candidate pods are not ready, but neither are as many stable ones."
		return finding{outcome: refit.OutcomeInconclusive, message: message}
	case candidate.Crashing > 0 && candidate.Ready < candidate.Pods:
		return finding{outcome: refit.OutcomeInconclusive, message: "candidate pods are crashing, but so are stable ones."}
	default:
		return finding{outcome: refit.OutcomePass}
	}
}

// exitRule is one way in which exits fail a run.
type exitRule struct {
	reason, verb string
	// minPods is how many candidates it takes.
	minPods int32
	count   func(refit.SideHealth) int32
	// affects picks a pod to name in the message.
	affects func(bus.PodSample) bool
}

// exitRules are in the order in which they are tried, with the most specific first.
func exitRules() []exitRule {
	return []exitRule{{
		reason:  "PodsOOMKilled",
		verb:    "ran out of memory",
		minPods: 1,
		count:   func(side refit.SideHealth) int32 { return side.OOMKilled },
		affects: func(pod bus.PodSample) bool { return pod.OOMKilled },
	}, {
		reason:  "PodsCrashing",
		verb:    "kept crashing",
		minPods: 1,
		count:   func(side refit.SideHealth) int32 { return side.Crashing },
		affects: func(pod bus.PodSample) bool { return pod.Crashing },
	}, {
		reason: "PodsRestarting",
		verb:   "restarted",
		// One restart of one pod may be bad luck.
		minPods: 2,
		count:   func(side refit.SideHealth) int32 { return side.Restarted },
		affects: func(pod bus.PodSample) bool { return pod.Restarted },
	}}
}

func findExits(progress bus.Progress) (finding, bool) {
	health := progress.Health
	for _, rule := range exitRules() {
		candidates := affected{count: rule.count(health.Candidate), of: health.Candidate.Pods}
		stable := affected{count: rule.count(health.Stable), of: health.Stable.Pods}
		if candidates.count < rule.minPods || !significantlyMore(candidates, stable) {
			continue
		}
		const format = "%d of %d candidate pods %s, against %d of %d stable ones."
		message := fmt.Sprintf(format, candidates.count, candidates.of, rule.verb, stable.count, stable.of)
		if i := slices.IndexFunc(progress.Candidates, rule.affects); i >= 0 {
			message += describeProblem(progress.Candidates[i])
		}
		return finding{outcome: refit.OutcomeFail, reason: rule.reason, message: message}, true
	}
	return finding{}, false
}

// pastReadyTimeout lists the sampled candidates that have been unready for longer than the Gate allows.
func pastReadyTimeout(settings Settings, progress bus.Progress) []bus.PodSample {
	var late []bus.PodSample
	for _, pod := range progress.Candidates {
		if !pod.UnreadySince.IsZero() && progress.SentAt.Sub(pod.UnreadySince) >= settings.ReadyTimeout {
			late = append(late, pod)
		}
	}
	return late
}

// onlyUsualFewUnready reports whether a step may go on without the candidates that are unready. Any large fleet has a
// few such pods. They must all have had their whole timeout, and be no more common than among the stable pods.
func onlyUsualFewUnready(settings Settings, progress bus.Progress) bool {
	candidate := progress.Health.Candidate
	nearlyAllReady := float64(candidate.Ready) >= minReadyShare*float64(candidate.Pods)
	// Only half of a rollout's sample is sure to be available for unready pods.
	unreadyInSample := min(int(candidate.Pods-candidate.Ready), bus.SampleSize/2)
	allTimedOut := len(pastReadyTimeout(settings, progress)) >= unreadyInSample
	return nearlyAllReady && allTimedOut && !moreOftenUnready(progress.Health)
}

// affected is how many of one side's pods have some problem.
type affected struct{ count, of int32 }

// moreOftenUnready compares shares alone, with no test of significance. A pod that has had its whole timeout is
// evidence enough.
func moreOftenUnready(health refit.HealthEvidence) bool {
	unready := func(side refit.SideHealth) affected { return affected{count: side.Pods - side.Ready, of: side.Pods} }
	return overTwiceTheShare(unready(health.Candidate), unready(health.Stable))
}

func overTwiceTheShare(candidates, stable affected) bool {
	if candidates.count == 0 {
		return false
	}
	return stable.count == 0 || int64(candidates.count)*int64(stable.of) > 2*int64(stable.count)*int64(candidates.of)
}

// significantlyMore reports whether candidates have a problem at over twice the stable pods' rate, and too often for
// that to be chance.
func significantlyMore(candidates, stable affected) bool {
	if !overTwiceTheShare(candidates, stable) {
		return false
	}
	if stable.count == 0 {
		return true
	}
	stableRate := float64(stable.count) / float64(stable.of)
	return stats.ChanceOfAtLeast(candidates.count, candidates.of, stableRate) < significance
}

func describeProblem(pod bus.PodSample) string {
	if pod.Problem == "" {
		return ""
	}
	return fmt.Sprintf(" In %s/%s, %s.", pod.Namespace, pod.Name, pod.Problem)
}
