package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	"refit.dev/services/canary-analyzer/internal/gate/stats"
	"refit.dev/services/canary-analyzer/internal/gate/windows"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/telemetry"
)

// measureComparison reads the raw samples of a comparison's series, and has package windows count them.
//
// It does not ask Prometheus for a rate. A pod that is updated in place keeps its name and labels, so only the time of
// each sample tells which revision it belongs to.
func (m Measurer) measureComparison(
	ctx context.Context,
	scope Scope,
	request judge.Request,
	into *judge.Measurement,
) (err error) {
	from, sourceErr := sourceOf(request.Check.Compare)
	at, targetErr := m.targetOf(scope, request)
	if err := cmp.Or(sourceErr, targetErr); err != nil {
		return err
	}
	query := at.ofSubjects(from.selector()).Over(request.To.Sub(request.From) + windows.Lookback)
	into.Queries = []string{query}
	ctx, span := m.Querier.StartSpan(ctx, request.Check.Name, query)
	defer func() { telemetry.End(span, err) }()

	matrix, err := at.server.Samples(ctx, query, request.To)
	if err != nil {
		return err
	}
	data, err := from.sort(matrix, at.podOf)
	if err != nil {
		return err
	}
	request.Merged = request.Check.Compare.Sides != nil
	// A counter that was never created reads as zero. That is bad news for requests and for work done, but would be good
	// news for any other rate.
	compare := request.Check.Compare
	if (from.kind == windows.Share && !request.Merged) || (from.kind == windows.Rate && compare.Worse == refit.Lower) {
		data.Silent = m.silentPods(ctx, at, request, data)
	}
	if err := checkData(request.Span, data, from, at); err != nil {
		return err
	}
	// The names were tried before the run too, but Prometheus may have been down then.
	if request.First {
		if err := checkNames(ctx, from, at, request.To); err != nil {
			return err
		}
	}
	into.Result = windows.Split(request.Span, data)
	return dropMostlyBadWindows(into, from)
}

// checkData returns an error for data that would otherwise count as no bad requests.
func checkData(span windows.Span, data windows.Data, from source, at target) error {
	pods := data.Pods()
	if pods[bothSides] {
		return fmt.Errorf("a series of %s matches both the candidate and the stable side", from.name())
	}
	hasSeries := func(subject windows.Subject) bool { return subject.IsCandidate && pods[subject.Name] }
	if len(span.Candidates) > 0 && len(data.Silent) == 0 && !slices.ContainsFunc(span.Subjects(), hasSeries) {
		return fmt.Errorf(
			"no series of %s matches the check's selector and has a candidate pod in its labels %s",
			from.name(),
			strings.Join(at.labels, " and "),
		)
	}
	if pod, found := data.PodWithoutDenominator(); found {
		const format = "in %s, %s has an instance that %s lacks; both must come from one scrape"
		return fmt.Errorf(format, pod, from.numerator.Metric, from.denominator.Metric)
	}
	return checkCandidatesLabels(span, data, from)
}

// checkCandidatesLabels returns an error if the selector of bad requests needs a label that every stable series has,
// and a candidate's series lacks. A release that renames that label would otherwise have no bad requests.
func checkCandidatesLabels(span windows.Span, data windows.Data, from source) error {
	if from.kind != windows.Share || from.numerator.Metric != from.denominator.Metric {
		return nil
	}
	isCandidate := map[string]bool{}
	for _, subject := range span.Subjects() {
		isCandidate[subject.Name] = subject.IsCandidate
	}
	for _, label := range from.numerator.LabelsNeeded(from.denominator) {
		var stableSeries, stableLacking int
		var candidateLacking string
		for _, series := range data.Denominators {
			lacks := series.Labels[model.LabelName(label)] == ""
			switch {
			case isCandidate[series.Pod] && lacks:
				candidateLacking = series.Pod
			case !isCandidate[series.Pod] && lacks:
				stableLacking++
			case !isCandidate[series.Pod]:
				stableSeries++
			}
		}
		if candidateLacking != "" && stableSeries > 0 && stableLacking == 0 {
			return fmt.Errorf("in %s, %s lacks the label %s that the stable pods have", candidateLacking, from.name(), label)
		}
	}
	return nil
}

// dropMostlyBadWindows leaves out the windows in which over two thirds of the stable requests were bad. A candidate
// that failed every request would be within the default tolerance in them. The cause is an outage, or a check that
// takes most requests for bad ones.
func dropMostlyBadWindows(measured *judge.Measurement, from source) error {
	const minRequests = 10
	count := len(measured.Windows)
	measured.Windows = slices.DeleteFunc(measured.Windows, func(window stats.Window) bool {
		_, stable := window.Sides()
		return from.kind == windows.Share && stable.Count >= minRequests && stats.Value(stable) > 2.0/3
	})
	if count > 0 && len(measured.Windows) == 0 {
		return errors.New("most requests to the stable pods count as bad, so a candidate could hardly be worse")
	}
	return nil
}
