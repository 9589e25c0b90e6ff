package judge

import (
	"time"

	"refit.dev/services/canary-analyzer/internal/gate/stats"
	"refit.dev/services/canary-analyzer/internal/gate/windows"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

const (
	// maxLag is how far in the past a window ends at most, so that scrapes that began in it have been stored.
	maxLag = 10 * time.Second
	// maxBacklog is how much is caught up on after an outage, beyond one interval.
	maxBacklog = 10 * time.Minute
)

// Request asks for one check to be measured.
type Request struct {
	Check refit.Check
	windows.Span
}

// Measurement answers a Request.
type Measurement struct {
	Check    string
	From, To time.Time
	Queries  []string
	// Problem says why there is nothing else.
	Problem string
	// Windows and Cursor are a comparison's, and Value is a template's.
	Windows []stats.Window
	Cursor  time.Time
	Value   float64
}

// Due lists the checks that have a new window to measure.
func Due(status refit.GateRunStatus, progress bus.Progress) (requests []Request) {
	if status.Gate == nil || status.Phase.Ended() {
		return nil
	}
	settings := SettingsOf(status.Gate)
	var warm time.Time
	for _, pod := range progress.Candidates {
		if at := pod.ReadySince.Add(settings.Warmup); !pod.ReadySince.IsZero() && (warm.IsZero() || at.Before(warm)) {
			warm = at
		}
	}
	if warm.IsZero() {
		return nil
	}
	latest := progress.SentAt.Add(-min(maxLag, settings.Interval/2))
	for i, evidence := range status.Checks {
		from := later(warm, latest.Add(-settings.Interval-maxBacklog).Truncate(settings.Interval))
		if evidence.Cursor != nil {
			from = later(from, evidence.Cursor.Time)
		}
		to := from.Add(latest.Sub(from).Truncate(settings.Interval))
		if to.After(from) && (evidence.AttemptedAt == nil || to.After(evidence.AttemptedAt.Time)) {
			requests = append(requests, Request{Check: status.Gate.Checks[i], Span: windows.Span{
				From:       from,
				To:         to,
				Interval:   settings.Interval,
				Warmup:     settings.Warmup,
				Candidates: progress.Candidates,
				Stable:     progress.Stable,
			}})
		}
	}
	return requests
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
