package judge

import (
	"fmt"
	"math"
	"slices"
	"strings"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

const (
	// byChance is how unlikely, at the stable pods' rate, the candidates' trouble must be to count.
	byChance = 0.05
	// nearlyAll is the share of candidates that a step needs ready, if the stable pods do no better.
	nearlyAll = 0.9
)

type finding struct {
	outcome refit.Outcome
	// doubt is set on an inconclusive finding that keeps any step from ending, and not only the last.
	doubt   bool
	reason  string
	message string
}

// checkHealth looks for candidates that exit or do not come up, more than stable pods do.
func checkHealth(settings Settings, progress bus.Progress) finding {
	candidate, stable := progress.Health.Candidate, progress.Health.Stable
	failure := func(reason, what string, own, others int32, mention string) finding {
		message := fmt.Sprintf(
			"%d of %d candidate pods %s, against %d of %d stable ones.",
			own,
			candidate.Pods,
			what,
			others,
			stable.Pods,
		)
		i := slices.IndexFunc(
			progress.Candidates,
			func(pod bus.PodSample) bool { return strings.Contains(pod.Problem, mention) },
		)
		if i >= 0 {
			message += detail(progress.Candidates[i])
		}
		return finding{outcome: refit.OutcomeFail, reason: reason, message: message}
	}
	late, unready := overdue(settings, progress), candidate.Pods-candidate.Ready
	switch {
	case standsOut(candidate.OOMKilled, stable.OOMKilled, progress.Health):
		return failure("PodsOOMKilled", "ran out of memory", candidate.OOMKilled, stable.OOMKilled, "OOMKilled")
	case standsOut(candidate.Crashing, stable.Crashing, progress.Health):
		return failure("PodsCrashing", "kept crashing", candidate.Crashing, stable.Crashing, "")
	// One restart of one pod may be bad luck.
	case candidate.Restarted > 1 && standsOut(candidate.Restarted, stable.Restarted, progress.Health):
		return failure("PodsRestarting", "restarted", candidate.Restarted, stable.Restarted, "exited")
	case len(late) > 0 && unreadyStandsOut(progress.Health):
		return finding{
			outcome: refit.OutcomeFail,
			reason:  "ReadyTimeout",
			message: fmt.Sprintf(
				"pod %s/%s was not ready within %s.%s",
				late[0].Namespace,
				late[0].Name,
				settings.ReadyTimeout,
				detail(late[0]),
			),
		}
	case excused(settings, progress):
	case len(late) > 0:
		return finding{
			outcome: refit.OutcomeInconclusive,
			message: "candidate pods are not ready, but neither are as many stable ones.",
		}
	// Candidates that have come back up let the step go on: their crashes stay on their record.
	case candidate.Crashing > 0 && unready > 0:
		return finding{outcome: refit.OutcomeInconclusive, message: "candidate pods are crashing, but so are stable ones."}
	}
	return finding{outcome: refit.OutcomePass}
}

func overdue(settings Settings, progress bus.Progress) (late []bus.PodSample) {
	for _, pod := range progress.Candidates {
		if !pod.UnreadySince.IsZero() && progress.SentAt.Sub(pod.UnreadySince) >= settings.ReadyTimeout {
			late = append(late, pod)
		}
	}
	return late
}

// excused reports whether the few candidates that stay unready are no more than any large fleet has.
func excused(settings Settings, progress bus.Progress) bool {
	candidate := progress.Health.Candidate
	return float64(candidate.Ready) >= nearlyAll*float64(candidate.Pods) && !unreadyStandsOut(progress.Health) &&
		len(overdue(settings, progress)) >= min(int(candidate.Pods-candidate.Ready), bus.SampleSize/2)
}

// unreadyStandsOut goes by shares alone. A pod that has had its whole timeout needs no more benefit of the doubt.
func unreadyStandsOut(arms refit.HealthEvidence) bool {
	return twiceAsMany(arms.Candidate.Pods-arms.Candidate.Ready, arms.Stable.Pods-arms.Stable.Ready, arms)
}

func twiceAsMany(own, others int32, arms refit.HealthEvidence) bool {
	return own > 0 && (others == 0 || int64(own)*int64(arms.Stable.Pods) > 2*int64(others)*int64(arms.Candidate.Pods))
}

// standsOut reports whether candidates have some trouble at over twice the stable pods' rate, and too
// often for chance. Short of that, something that both depend on is the likelier cause.
func standsOut(own, others int32, arms refit.HealthEvidence) bool {
	if !twiceAsMany(own, others, arms) || others == 0 {
		return twiceAsMany(own, others, arms)
	}
	n, p := float64(arms.Candidate.Pods), float64(others)/float64(arms.Stable.Pods)
	fewer, logTerm := 0.0, n*math.Log1p(-p)
	for k := range own {
		fewer += math.Exp(logTerm)
		logTerm += math.Log((n-float64(k))/float64(k+1)) + math.Log(p/(1-p))
	}
	return 1-fewer < byChance
}

func detail(pod bus.PodSample) string {
	if pod.Problem == "" {
		return ""
	}
	return fmt.Sprintf(" In %s/%s, %s.", pod.Namespace, pod.Name, pod.Problem)
}
