package chart_test

import (
	"strings"
	"testing"
)

func TestDefaultGateValuesReachTheAnalyzer(t *testing.T) {
	for values, want := range map[string]string{
		``:                                  "",
		`defaultGate: null`:                 "",
		`defaultGate: {enabled: false}`:     "REFIT_DEFAULT_GATE=false",
		`defaultGate: {spec: {checks: []}}`: `REFIT_DEFAULT_GATE_SPEC={"checks":[]}`,
		`defaultGate: {spec: {steps: [{pods: 1000000}]}}`: `REFIT_DEFAULT_GATE_SPEC={"steps":[{"pods":1000000}]}`,
	} {
		got := ""
		for _, variable := range containers(t, render(t, values))["canary-analyzer"].Env {
			if strings.HasPrefix(variable.Name, "REFIT_DEFAULT_GATE") {
				got += variable.Name + "=" + variable.Value
			}
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", values, got, want)
		}
	}
}
