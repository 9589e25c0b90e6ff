package gaterun

import (
	"context"
	"fmt"
	"net/url"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// A GateRun has a copy of its Gate, and a tenant may read the GateRuns of its own namespace. A test's webhook can have
// a token in its URL or its metadata. So the copy of another namespace's Gate has only each webhook's host, and the
// rest is read from the Gate for each call.

// copyForRun returns the Gate's spec as the run's status may show it.
func copyForRun(run *refit.GateRun, spec *refit.GateSpec) *refit.GateSpec {
	shown := spec.DeepCopy()
	for _, check := range shown.Checks {
		if run.HasSharedGate() && check.Test != nil && check.Test.Webhook != nil {
			check.Test.Webhook = &refit.TestWebhook{URL: withHostOnly(check.Test.Webhook.URL)}
		}
	}
	return shown
}

func withHostOnly(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host}).String()
}

// wholeWebhook returns the webhook that one of a run's checks calls, given the run's copy of it.
func (c *controller) wholeWebhook(
	ctx context.Context, run *refit.GateRun, check string, shown *refit.TestWebhook,
) (*refit.TestWebhook, error) {
	if shown == nil || !run.HasSharedGate() {
		return shown, nil
	}
	gate, err := c.getValidGate(ctx, run)
	if err != nil {
		return nil, fmt.Errorf("its webhook is not known: %w", err)
	}
	for _, current := range gate.Spec.Checks {
		if current.Name == check && current.Test != nil && current.Test.Webhook != nil {
			return current.Test.Webhook, nil
		}
	}
	return nil, fmt.Errorf("its webhook is no longer in Gate %s/%s", gate.Namespace, gate.Name)
}
