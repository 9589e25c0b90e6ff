package gaterun

import (
	"testing"
	"time"

	"refit.dev/services/canary-analyzer/internal/gate"
	"refit.dev/services/canary-analyzer/internal/metrics/querytemplate"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

func TestAGatesTemplateGetsACanarysOwnNames(t *testing.T) {
	target := flagger.ObjectReference{Name: "web"}
	for want, names := range map[string]bus.CanaryNames{
		"web apex public main": {Service: "apex", Ingress: "public", Route: "main"},
		"web web web web":      {},
	} {
		progress := progressOf(gate.CanaryRun{Target: target, Names: names}, nil, time.Time{})
		values := measureScope(&refit.GateRun{}, progress).Values
		got, err := querytemplate.Render("{{ target }} {{ service }} {{ ingress }} {{ route }}", values)
		if got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}
