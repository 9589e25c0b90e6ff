package judge

import (
	"time"

	"refit.dev/services/canary-analyzer/internal/gate/stats"
	"refit.dev/services/canary-analyzer/internal/gate/windows"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

const (
	// maxScrapeDelay is how long before now a window ends at most. A scrape that began in the window takes a while to be
	// stored, and would be missed by a window that ended now.
	maxScrapeDelay = 10 * time.Second
	// maxBacklog is how much of an outage of Prometheus, or of the analyzer, is measured afterwards.
	maxBacklog = 10 * time.Minute
)

// Request asks for one check to be measured over a span of time.
type Request struct {
	Check refit.Check
	windows.Span
}

// Measurement is the result of a Request.
type Measurement struct {
	Check    string
	From, To time.Time
	// Queries are shown in the GateRun.
	Queries []string
	// Problem, if set, says why there is no data. The fields below are then empty.
	Problem string

	// Windows are a comparison's counts, and Cursor is where its next measurement has to start.
	Windows []stats.Window
	Cursor  time.Time
	// Value is a threshold check's.
	Value float64
}

// Due lists the checks that have at least one new whole window to measure.
func Due(status refit.GateRunStatus, progress bus.Progress) []Request {
	if status.Gate == nil || status.Phase.Ended() {
		return nil
	}
	settings := SettingsOf(status.Gate)
	firstReady := firstReadyAt(progress.Candidates)
	if firstReady.IsZero() {
		return nil
	}
	latest := progress.SentAt.Add(-min(maxScrapeDelay, settings.Interval/2))
	oldestBacklog := latest.Add(-settings.Interval - maxBacklog).Truncate(settings.Interval)
	earliest := later(firstReady.Add(settings.Warmup), oldestBacklog)

	var requests []Request
	for i, evidence := range status.Checks {
		from := earliest
		if evidence.Cursor != nil {
			from = later(from, evidence.Cursor.Time)
		}
		to := from.Add(latest.Sub(from).Truncate(settings.Interval))
		// A measurement that failed is tried again only once there is another window.
		alreadyTried := evidence.AttemptedAt != nil && !to.After(evidence.AttemptedAt.Time)
		if !to.After(from) || alreadyTried {
			continue
		}
		requests = append(requests, Request{Check: status.Gate.Checks[i], Span: windows.Span{
			From:       from,
			To:         to,
			Interval:   settings.Interval,
			Warmup:     settings.Warmup,
			Candidates: progress.Candidates,
			Stable:     progress.Stable,
		}})
	}
	return requests
}

// firstReadyAt is when the first of the pods that are ready became so, or zero if none is.
func firstReadyAt(pods []bus.PodSample) time.Time {
	var first time.Time
	for _, pod := range pods {
		if !pod.ReadySince.IsZero() && (first.IsZero() || pod.ReadySince.Before(first)) {
			first = pod.ReadySince
		}
	}
	return first
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
