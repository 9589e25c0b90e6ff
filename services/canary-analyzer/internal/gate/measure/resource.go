package measure

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	"refit.dev/services/canary-analyzer/internal/gate/stats"
	"refit.dev/services/canary-analyzer/internal/gate/windows"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/telemetry"
)

// maxUsageAge is how long before the end of a span a pod's usage may have been read. metrics-server's default is to
// read it every minute.
const maxUsageAge = 2 * time.Minute

// podUsage is one pod's use of one resource. CPU is an average, from start to end.
type podUsage struct {
	value      float64
	start, end time.Time
}

// measureResource gives at most one window, because metrics.k8s.io has only the latest values.
func (m Measurer) measureResource(ctx context.Context, request judge.Request, into *judge.Measurement) (err error) {
	compare := request.Check.Compare
	into.Queries = []string{"metrics.k8s.io: " + string(compare.Resource)}
	ctx, span := m.Querier.StartSpan(ctx, request.Check.Name, into.Queries...)
	defer func() { telemetry.End(span, err) }()

	usages := map[string]podUsage{}
	for _, namespace := range namespacesOf(slices.Concat(request.Candidates, request.Stable)) {
		pods, err := m.Usage.List(ctx, namespace)
		if err != nil {
			return err
		}
		for i := range pods {
			if usage, found := usageOf(&pods[i], compare); found {
				usages[windows.PodName(namespace, pods[i].Name)] = usage
			}
		}
	}
	into.Windows, into.Cursor, into.Unmeasured = usageWindows(request.Span, usages)
	return nil
}

// usageOf reports false if the pod has no value for the resource, or lacks the comparison's container.
func usageOf(pod *metricsv1beta1.PodMetrics, compare *refit.Comparison) (podUsage, bool) {
	usage := podUsage{start: pod.Timestamp.Add(-pod.Window.Duration), end: pod.Timestamp.Time}
	found := false
	for _, container := range pod.Containers {
		if compare.Container != "" && container.Name != compare.Container {
			continue
		}
		quantity, reported := container.Usage[corev1.ResourceName(compare.Resource)]
		if !reported {
			return podUsage{}, false
		}
		usage.value += quantity.AsApproximateFloat64()
		found = true
	}
	return usage, found
}

// usageWindows returns a window if a candidate has a value from after the span's start, and where the next span should
// start. A value that was counted once is so never counted again. With no candidates, it returns the stable pods'
// values.
func usageWindows(
	span windows.Span,
	usages map[string]podUsage,
) (found []stats.Window, cursor time.Time, unmeasured []string) {
	cursor = span.From
	// Assemble leaves out the pods that were not warm at the window's start. Here each value has a start of its own.
	window := span.Assemble(span.Subjects(), span.To, span.To, func(subject *windows.Subject) bool {
		usage, known := usages[subject.Name]
		if !known || span.To.Sub(usage.end) > maxUsageAge {
			if subject.IsCandidate {
				unmeasured = append(unmeasured, subject.Name)
			}
			return false
		}
		isWarm := !usage.start.Before(subject.ReadySince) && !usage.end.Before(subject.ReadySince.Add(span.Warmup))
		if !isWarm || (subject.IsCandidate && !usage.end.After(span.From)) {
			return false
		}
		if subject.IsCandidate && usage.end.After(cursor) {
			cursor = usage.end
		}
		subject.Amount = refit.Amount{Sum: usage.value, Count: 1}
		return true
	})
	if len(window.Workloads) > 0 {
		found = append(found, window)
	}
	return found, cursor, unmeasured
}
