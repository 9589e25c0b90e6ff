package measure

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	"refit.dev/services/canary-analyzer/internal/gate/windows"
	"refit.dev/shared/promselector"
)

const (
	// failedScrapes is how many scrapes of a ready pod must fail in a row before it counts as serving nothing. They are
	// looked for within upRange.
	failedScrapes = 10
	upRange       = 12 * time.Minute
)

// silentPods finds out which of the candidates that have no series serve no requests, and which are just not scraped.
//
// Prometheus records each scrape in the series up. A pod that answers its scrapes with no series has had no request
// yet, and one that has long stopped answering them hangs. Only the jobs that scrape the check's series from other pods
// count.
// https://prometheus.io/docs/concepts/jobs_instances/#automatically-generated-labels-and-time-series
func (m Measurer) silentPods(
	ctx context.Context,
	at target,
	request judge.Request,
	data windows.Data,
) (silent []string) {
	latest := data.LatestSamples()
	hasSeries := func(pod windows.Subject) bool { return latest[pod.Name] >= pod.ReadySince.UnixMilli() }
	missing := slices.DeleteFunc(request.WarmCandidates(request.Subjects()), hasSeries)
	if len(missing) == 0 {
		return nil
	}
	var jobs []string
	for _, series := range data.Main() {
		jobs = append(jobs, string(series.Labels[model.JobLabel]))
	}
	up := at.ofSubjects(promselector.Selector{Metric: "up"}).Among(model.JobLabel, jobs...)
	// After an error the pods count as unmeasured, which never passes a check.
	matrix, _ := at.server.Samples(ctx, up.Over(upRange), request.To)
	for _, pod := range missing {
		shows := func(stream *model.SampleStream) bool {
			return at.podOf(stream.Metric) == pod.Name && showsSilence(stream.Values, pod.ReadySince, request.To)
		}
		if slices.ContainsFunc(matrix, shows) {
			silent = append(silent, pod.Name)
		}
	}
	return silent
}

// showsSilence reads the samples of up for a pod that has no series.
func showsSilence(up []model.SamplePair, readySince, now time.Time) bool {
	failed := 0
	for _, sample := range slices.Backward(up) {
		if sample.Timestamp.Time().Before(readySince) {
			break
		}
		if sample.Value != 0 {
			// A scrape from before the range of the check's query may have had the series.
			return now.Sub(sample.Timestamp.Time()) < windows.Lookback || failed >= failedScrapes
		}
		failed++
	}
	return failed >= failedScrapes
}
