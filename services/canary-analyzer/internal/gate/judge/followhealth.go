package judge

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

// HealthPace limits the writes that are made only to update a GateRun's pod health. Its zero value is for a new run.
// It is kept in memory, since losing it costs no more than a write or two.
type HealthPace struct {
	// differsSince is when the reports began to differ from the stored health. It is zero while they agree.
	differsSince time.Time
	// writes counts the writes that were made for nothing else.
	writes int
}

// delay is how long the stored health may differ from the reports. It grows with each write, so that a stuck pod is
// shown soon, and a fleet whose pods change all the time costs one write a minute.
func (p HealthPace) delay() time.Duration {
	delays := []time.Duration{5 * time.Second, 20 * time.Second, time.Minute}
	return delays[min(p.writes, len(delays)-1)]
}

// FollowHealth puts the reported pod health in status, if status has to be written anyway or the stored health has been
// out of date for a while. It returns the pace that applies once status is stored. No verdict depends on what it sets.
func FollowHealth(
	status *refit.GateRunStatus,
	stored refit.GateRunStatus,
	progress bus.Progress,
	pace HealthPace,
) HealthPace {
	if status.Phase != refit.RunRunning {
		status.PodProblem = ""
		return HealthPace{}
	}
	problem := unreadyProblem(progress)
	upToDate := stored.Health != nil && *stored.Health == progress.Health && stored.PodProblem == problem
	if !upToDate && equality.Semantic.DeepEqual(stored, *status) {
		if pace.differsSince.IsZero() {
			pace.differsSince = progress.SentAt
		}
		if progress.SentAt.Sub(pace.differsSince) < pace.delay() {
			return pace
		}
		pace.writes++
	}
	status.Health, status.PodProblem = &progress.Health, problem
	return HealthPace{writes: pace.writes}
}

// unreadyProblem describes the first sampled candidate that is unready for a known reason, or returns "".
func unreadyProblem(progress bus.Progress) string {
	for _, pod := range progress.Candidates {
		if !pod.UnreadySince.IsZero() && pod.Problem != "" {
			return strings.TrimSpace(describeProblem(pod))
		}
	}
	return ""
}
