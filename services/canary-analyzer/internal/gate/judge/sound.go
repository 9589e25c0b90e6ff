package judge

import (
	"time"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Sound reports whether a stored status can be judged further. Next writes no other kind, but whoever
// administers a namespace can, and measuring it could crash the analyzer or never end.
func Sound(status refit.GateRunStatus) bool {
	gate := status.Gate
	if gate == nil || status.Phase.Ended() {
		return status.Verdict != nil || !status.Phase.Ended()
	}
	for i := range gate.Checks {
		check := &gate.Checks[i]
		limited := check.ThresholdRange != nil && (check.ThresholdRange.Min != nil || check.ThresholdRange.Max != nil)
		if check.Compare == nil && (check.TemplateRef == nil || !limited) {
			return false
		}
	}
	return status.Step >= 1 && int(status.Step) <= len(gate.Steps) && len(status.Checks) == len(gate.Checks) &&
		SettingsOf(gate).Interval >= time.Second
}
