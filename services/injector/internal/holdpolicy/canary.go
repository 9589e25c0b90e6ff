package holdpolicy

import (
	"fmt"

	"refit.dev/services/injector/internal/mutation"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
)

// CanaryTarget answers a write to a Canary's target while that has traffic. Rolling its pods then would give a
// version that nobody has analysed the share of the one before. canary-analyzer ends the hold once the
// traffic is back with the primary.
func CanaryTarget(w Write) Outcome {
	var o Outcome
	canary, labels := w.Old.GetLabels()[refit.ServingLabel], w.Next.GetLabels()
	o.Patch.SetKeys(mutation.Labels, &labels, map[string]string{refit.ServingLabel: canary})
	switch {
	case hold.Held(w.Old):
		o.placeHold(w, hold.Hold{})
	case !w.Diff.Empty():
		o.placeHold(w, hold.Hold{})
		o.Warnings = []string{
			fmt.Sprintf("Canary %s is sending traffic to these pods; they get this change once it has taken that back", canary),
		}
	default:
		o.liftHold(w)
	}
	return o
}
