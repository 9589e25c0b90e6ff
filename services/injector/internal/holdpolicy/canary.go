package holdpolicy

import (
	"fmt"

	"refit.dev/services/injector/internal/mutation"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
)

// CanaryTarget admits a write to a Canary's target while the target's pods have traffic. It holds a change of the
// template, since the new pods would otherwise get the traffic weight that the previous version had earned.
// canary-analyzer lifts the hold once all traffic is back on the primary.
func CanaryTarget(w Write) Outcome {
	var o Outcome
	canary := w.Old.GetLabels()[refit.ServingLabel]
	labels := w.Next.GetLabels()
	o.Patch.SetKeys(mutation.Labels, &labels, map[string]string{refit.ServingLabel: canary})
	switch {
	case hold.Held(w.Old):
		o.placeHold(w, hold.Hold{})
	case !w.Diff.Empty():
		o.placeHold(w, hold.Hold{})
		o.Warnings = []string{
			fmt.Sprintf("Canary %s is sending traffic to these pods; "+
				"they get this change once the traffic is back on the primary", canary),
		}
	default:
		o.liftHold(w)
	}
	return o
}
