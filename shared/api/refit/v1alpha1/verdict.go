package v1alpha1

import (
	"slices"
	"strings"
)

// Stalls reports whether the run will wait until someone acts. Either a step's checks are inconclusive at its
// deadline, or the run cannot start because its Gate, or something that the Gate names, cannot be used. The reasons
// for the latter name the object and its flaw, as in GateNotFound or MetricTemplateNotShared.
func (v *Verdict) Stalls() bool {
	flaws := []string{"NotFound", "NotShared", "NotServed", "NotSupported", "Invalid"}
	unusable := slices.ContainsFunc(flaws, func(flaw string) bool { return strings.HasSuffix(v.Reason, flaw) })
	return v.Action == ActionAllow && (v.Reason == ReasonInconclusive || unusable)
}
