package chart_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type alertRule struct {
	Alert, Expr, For    string
	Labels, Annotations map[string]string
}

type prometheusRule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Groups []struct {
			Name  string
			Rules []alertRule
		}
	}
}

func TestAlertsAndTheDashboardAreShippedOnRequest(t *testing.T) {
	const on = "prometheusRule: {enabled: true, labels: {release: ours}}\ndashboard: {enabled: true}\n"
	const noInjector = `
services:
  injector: {enabled: false}
  sidecar-upgrader: {enabled: false}
  inplace-updater: {enabled: false}`
	for values, watchesInjector := range map[string]bool{on: true, on + noInjector: false} {
		rendered := render(t, values)
		rule := objects[prometheusRule](t, rendered, "PrometheusRule")["refit-monitoring"]
		alerts := rule.Spec.Groups[0].Rules
		got := slices.ContainsFunc(alerts, func(r alertRule) bool { return r.Alert == "RefitInjectorDown" })
		if got != watchesInjector {
			t.Errorf("with %s: the injector is watched: %v", values, got)
		}
		if rule.Labels["release"] != "ours" || !strings.Contains(alerts[0].Annotations["summary"], "{{ $labels.rollout }}") {
			t.Errorf("the rule has the labels %v, and begins with %+v", rule.Labels, alerts[0])
		}
		config := objects[corev1.ConfigMap](t, rendered, "ConfigMap")["refit-monitoring"]
		if config.Labels["grafana_dashboard"] != "1" || !json.Valid([]byte(config.Data["refit.json"])) {
			t.Error("no ConfigMap offers Grafana the dashboard")
		}
	}
}
