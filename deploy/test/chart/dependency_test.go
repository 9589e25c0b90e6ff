package chart_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"refit.dev/deploy/images/chart"
)

func TestAParentChartTurnsRefitOnAndOff(t *testing.T) {
	const metadata = `{apiVersion: v2, name: platform, version: 1.0.0,
  dependencies: [{name: refit, version: "*", condition: refit.enabled}]}`
	parent := t.TempDir()
	must(t, os.WriteFile(filepath.Join(parent, "Chart.yaml"), []byte(metadata), 0o644))
	must(t, os.CopyFS(filepath.Join(parent, "charts", "refit"), os.DirFS(chart.Dir(repoRoot(t)))))
	installed := map[string]bool{
		"{global: {team: a}, refit: {enabled: true}}": true,
		"refit: {enabled: false}":                     false,
	}
	for values, want := range installed {
		rendered, err := tryRenderChart(t, parent, values)
		must(t, err)
		if got := strings.Contains(string(rendered), "kind: Deployment"); got != want {
			t.Errorf("%s: Refit is rendered: %t", values, got)
		}
	}
}
