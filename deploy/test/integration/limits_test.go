package integration

import (
	"fmt"
	"strconv"
	"strings"
)

// numbered is a YAML list of count items, in each of which # stands for its position.
func numbered(item string) func(count int) string {
	return func(count int) string {
		items := make([]string, count)
		for i := range items {
			items[i] = strings.ReplaceAll(item, "#", strconv.Itoa(i+1))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
}

// sizeLimits tries the limits that docs/reference/limits.md gives for Gates, Canaries and queries.
func sizeLimits(a *app) {
	const (
		gate    = "apiVersion: refit.dev/v1alpha1\nkind: Gate\nmetadata: {name: web}\nspec:\n  "
		oneStep = gate + "steps: [{pods: 1}]\n  "
		target  = "apiVersion: flagger.app/v1beta1\nkind: Canary\nspec:\n  provider: istio\n" +
			"  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}\n  service: {port: 80}\n  "
		canary   = "metadata: {name: web}\n" + target
		template = "apiVersion: flagger.app/v1beta1\nkind: MetricTemplate\nmetadata: {name: web}\nspec:\n" +
			"  provider: {type: prometheus}\n  "
	)
	letters := func(count int) string { return strings.Repeat("a", count) }
	alerts := numbered("{name: a#, providerRef: {name: chat}}")
	for _, test := range []struct {
		manifest string
		value    func(size int) string
		path     string
		limit    int
	}{
		{gate + "steps: %s", numbered("{pods: #}"), "spec.steps", 50},
		{oneStep + "checks: %s", numbered("{name: c#, compare: {bad: failed, total: all}}"), "spec.checks", 16},
		{oneStep + "alerts: %s", alerts, "spec.alerts", 8},
		{oneStep + "checks: [{name: c, compare: {bad: %s, total: all}}]", letters, "spec.checks[0].compare.bad", 2048},
		{"metadata: {name: %s}\n" + target + "analysis: {stepWeight: 50}", letters, "metadata.name", 63},
		{canary + "analysis: {stepWeights: %s}", numbered("#"), "spec.analysis.stepWeights", 100},
		{
			canary + "analysis: {stepWeight: 50, metrics: %s}",
			numbered("{name: m#, query: up, threshold: 1}"),
			"spec.analysis.metrics",
			64,
		},
		{
			canary + "analysis: {stepWeight: 50, webhooks: %s}",
			numbered("{name: w#, url: 'http://127.0.0.1/#'}"),
			"spec.analysis.webhooks",
			64,
		},
		{canary + "analysis: {stepWeight: 50, alerts: %s}", alerts, "spec.analysis.alerts", 32},
		{template + "query: %s", letters, "spec.query", 16384},
	} {
		try := func(size int) error {
			_, err := a.KubectlWith(a.t.Context(), fmt.Sprintf(test.manifest, test.value(size)), "-n", a.name, "create",
				"--dry-run=server", "-f", "-")
			return err
		}
		if err := try(test.limit); err != nil {
			a.t.Errorf("%s at its limit: %v", test.path, err)
		}
		if err := refused(try(test.limit+1), test.path+":", " "+strconv.Itoa(test.limit)); err != nil {
			a.t.Errorf("%s beyond its limit: %v", test.path, err)
		}
	}
}
