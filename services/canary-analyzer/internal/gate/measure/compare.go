package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	"refit.dev/services/canary-analyzer/internal/gate/stats"
	"refit.dev/services/canary-analyzer/internal/gate/windows"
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
	missing := missingCandidates(request.Span, data)
	if from.kind == windows.Share && !request.Merged {
		data.Silent = m.silentPods(ctx, at, request, data, missing)
		missing = slices.DeleteFunc(missing, func(pod string) bool { return slices.Contains(data.Silent, pod) })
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
	into.Unmeasured = missing
	into.Windows, into.Cursor = windows.Split(request.Span, data)
	return dropAllBadWindows(into, from)
}

// missingCandidates lists the warm candidates that have no series.
func missingCandidates(span windows.Span, data windows.Data) (missing []string) {
	pods := data.Pods()
	for _, subject := range span.Subjects() {
		isWarm := !subject.ReadySince.Add(span.Warmup + span.Interval).After(span.To)
		if subject.IsCandidate && isWarm && !pods[subject.Name] {
			missing = append(missing, subject.Name)
		}
	}
	return missing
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
			"no series of %s has a candidate pod in its labels %s",
			from.name(),
			strings.Join(at.labels, " and "),
		)
	}
	if pod, found := data.PodWithoutDenominator(); found {
		const format = "in %s, %s has an instance that %s lacks; both must come from one scrape"
		return fmt.Errorf(format, pod, from.numerator.Metric, from.denominator.Metric)
	}
	return nil
}

// dropAllBadWindows leaves out the windows in which every stable request was bad. No candidate could be worse in them,
// so they would pass any. The cause is an outage, or a check that takes every request for a bad one.
func dropAllBadWindows(measured *judge.Measurement, from source) error {
	const minRequests = 10
	count := len(measured.Windows)
	measured.Windows = slices.DeleteFunc(measured.Windows, func(window stats.Window) bool {
		_, stable := window.Sides()
		return from.kind == windows.Share && stable.Count >= minRequests && stable.Sum >= stable.Count
	})
	if count > 0 && len(measured.Windows) == 0 {
		return errors.New("every request to the stable pods counts as bad, so no candidate could be worse")
	}
	return nil
}
