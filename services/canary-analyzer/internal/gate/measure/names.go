package measure

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"refit.dev/services/canary-analyzer/internal/gate/windows"
	"refit.dev/shared/conditions"
	"refit.dev/shared/promselector"
)

// namesRange is how far back a metric or a label is looked for. An app may create its series of errors only with the
// first error, and lose it at each restart.
const namesRange = 7 * 24 * time.Hour

// noMetricError is for a comparison that has no series at all. Its pods may just not have been scraped yet.
type noMetricError struct{ error }

func (e noMetricError) Unwrap() error { return e.error }

// checkNames returns a StalledError if a comparison names a metric or a label that no series in the rollout's
// namespaces has. A misspelt selector of bad requests would otherwise select nothing, and so pass every candidate.
func checkNames(ctx context.Context, from source, at target, now time.Time) error {
	// The latest series usually have every name, and a week of them can be too many for a remote read.
	err := checkNamesSince(ctx, from, at, now.Add(-windows.Lookback), now)
	if _, lacksName := conditions.AsStalled(err); lacksName {
		return checkNamesSince(ctx, from, at, now.Add(-namesRange), now)
	}
	return err
}

func checkNamesSince(ctx context.Context, from source, at target, since, now time.Time) error {
	labelsOf := func(metric promselector.Selector) (model.LabelNames, error) {
		return at.server.LabelNames(ctx, at.inNamespaces(metric).String(), since, now)
	}
	main := from.name()
	metric, selector := promselector.Selector{Metric: main}, from.numerator
	switch {
	case from.isHistogram():
		metric = promselector.Union(metric, metric.WithSuffix("_bucket"), metric.WithSuffix("_count"))
		selector = from.histogram
	case from.kind == windows.Share:
		selector = from.denominator
	}
	labels, err := labelsOf(metric)
	if err != nil {
		return err
	}
	if len(labels) == 0 {
		return noMetricError{invalid("Prometheus has no series of " + main + " for the rollout's namespace")}
	}
	if err := checkLabels(main, labels, slices.Concat(selector.LabelsNeeded(selector), at.labels)); err != nil {
		return err
	}
	if from.isHistogram() || from.kind != windows.Share {
		return nil
	}

	bad := from.numerator
	if bad.Metric != main {
		if labels, err = labelsOf(promselector.Selector{Metric: bad.Metric}); err != nil {
			return err
		}
	}
	if len(labels) == 0 {
		const advice = " If the name is right, have the app export it as 0 until its first error"
		return invalid("Prometheus has no series of " + bad.Metric + " for the rollout's namespace." + advice)
	}
	return checkLabels(bad.Metric, labels, slices.Concat(bad.LabelsNeeded(from.denominator), at.labels))
}

func checkLabels(metric string, has model.LabelNames, needed []string) error {
	for _, label := range needed {
		if !slices.Contains(has, model.LabelName(label)) {
			others := slices.DeleteFunc(
				slices.Clone(has),
				func(name model.LabelName) bool { return name == model.MetricNameLabel },
			)
			const shown = 20
			return invalid(
				fmt.Sprintf("no series of %s has the label %s; they have %s", metric, label, others[:min(len(others), shown)]),
			)
		}
	}
	return nil
}
