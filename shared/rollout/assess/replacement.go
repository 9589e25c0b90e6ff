package assess

import (
	"cmp"

	"refit.dev/shared/podupdate"
)

// ReplacementBegun is the cause of a replacement that no longer has another.
const ReplacementBegun = "Refit has already added or drained a pod for this change"

// ReplacementCause says why this reconcile replaces pods, or returns "" if it updates them in place. One pod that
// cannot move in place decides for all: a Deployment cannot end with some pods patched and others in a new ReplicaSet.
func (r *Rollout) ReplacementCause() string {
	if r.Input.Replacement == nil {
		return ""
	}
	obstacle, begun := "", ""
	for _, pod := range r.Pods {
		if pod.Excluded && !pod.Withdrawn {
			continue
		}
		obstacle = FirstMessage(obstacle, pod.Obstacle)
		if pod.BeingRemoved() && pod.Revision != r.Goal.Destination(pod.Revision) {
			begun = ReplacementBegun
		}
	}
	return cmp.Or(obstacle, r.Input.Replacement.Required, begun)
}

// BeingRemoved reports whether an earlier reconcile has taken the pod out of service in order to remove it.
func (p *Pod) BeingRemoved() bool { return p.Record.Wait() == podupdate.DrainingForRemoval }
