package gaterun

import (
	"strings"
	"testing"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/conditions"
)

func TestAMissingGateThatALabelNamesMayBeInEitherNamespace(t *testing.T) {
	for name, c := range map[string]struct {
		rollout, gateNamespace, reason string
		namesOwn                       bool
	}{
		"a generated rollout":            {"auto-deployment-web", "refit-system", "GateNotFound", true},
		"the user's own rollout":         {"web", "refit-system", "GateNotFound", false},
		"the namespace's own is missing": {"auto-deployment-web", "shop", "GateNotFound", false},
		"a Gate with another flaw":       {"auto-deployment-web", "refit-system", "GateInvalid", false},
	} {
		run := refit.GateRunSpec{
			Rollout: refit.RolloutReference{Kind: "InPlaceRollout", Namespace: "shop", Name: c.rollout},
			GateRef: refit.GateReference{Namespace: c.gateNamespace, Name: "typo"},
		}
		got := describeUnusable(conditions.StalledError{Reason: c.reason, Message: "of the flaw"}, run, "web")
		if !strings.HasPrefix(got, "No pod changes, since of the flaw.") || strings.Contains(got, "shop/typo") != c.namesOwn {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
