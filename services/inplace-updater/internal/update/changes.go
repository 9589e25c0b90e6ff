package update

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"refit.dev/services/inplace-updater/internal/templates"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout"
	"refit.dev/shared/templatediff"
)

// changes adds to the differences between templates what becomes of pods that cannot be drained.
type changes struct {
	*templates.Changes
	now       time.Time
	withdrawn []string
	// insists is set if such pods must not restart in place.
	insists    bool
	uninjected bool
	preDelete  *refit.LifecycleHook
	// noDowntime says why no serving pod may be taken down, if that is so.
	noDowntime string
	// remedy is what the user can do about a pod that cannot take a change, if Refit will do nothing.
	remedy string
}

func (s snapshot) newChanges() changes {
	labels := map[string]map[string]string{}
	options := templates.Options{RestartAnnotations: s.rollout.Spec.RestartAnnotations, Grace: s.grace(), Labels: func(revision string) map[string]string {
		if _, known := labels[revision]; !known {
			labels[revision] = s.workload.Labels(s.template(revision))
		}
		return labels[revision]
	}}
	options.HalfWay = s.workload.HalfWayLabels()
	c := changes{
		Changes: templates.NewChanges(s.data, options), now: s.now, withdrawn: s.rollout.Status.WithdrawnRevisions,
		insists: s.insistsOnDrain(), uninjected: s.uninjected, preDelete: ptr.Deref(s.rollout.Spec.Lifecycle, refit.Lifecycle{}).PreDelete,
	}
	// The workload may have been scaled to one pod since admission held it. That pod may yet be an updated one.
	if len(s.workload.Pods) <= s.workload.Replicas {
		c.noDowntime = s.workload.Obstacle(templatediff.Diff{}, s.rollout)
	}
	if s.unproven() || s.rollout.Spec.Policy == refit.InPlaceOnly {
		c.remedy = fmt.Sprintf(" (%s=true on the %s lets it replace its pods, with no Gate)", refit.AllowReplaceAnnotation, s.workload.Kind)
	}
	return c
}

func (s snapshot) template(revision string) *corev1.PodTemplateSpec {
	return templates.Decode(s.data(revision))
}

// Obstacle says why member cannot reach a revision in place, or returns "".
func (c changes) Obstacle(member rollout.Member, revision string) string {
	if obstacle := c.Changes.Obstacle(member, revision); obstacle != "" {
		return obstacle + c.remedy
	}
	// A restart is a lesser harm than staying on a revision that was rejected.
	if slices.Contains(c.withdrawn, member.Revision) {
		return ""
	}
	if c.noDowntime != "" && podupdate.Available(member.Pod, nil) {
		return c.noDowntime
	}
	if c.insists && c.undrained(member, revision) {
		return "the spec sets a grace period, and pods from before the InPlaceRollout lack the readiness gate for it"
	}
	return ""
}

// EvictionObstacle allows evicting only a pod that lacks the gate. Its replacement has one, and is updated in place.
func (c changes) EvictionObstacle(member rollout.Member, revision string) string {
	switch {
	case c.Changes.Obstacle(member, revision) != "":
		return "a replacement would be no different"
	case c.noDowntime != "":
		return "an eviction would take it down too"
	case podupdate.Holds(c.preDelete, member.Pod):
		return "an eviction would skip its preDelete hook" + c.remedy
	case c.uninjected:
		return "new pods in this namespace get it only if the template lists it"
	default:
		return ""
	}
}

// undrained reports whether member would restart while it is in its Services.
func (c changes) undrained(member rollout.Member, revision string) bool {
	if podupdate.HasGate(member.Pod) || member.Revision == revision || !podupdate.Available(member.Pod, nil) {
		return false
	}
	change, err := c.Change(member, revision, c.now)
	return err == nil && (change.More || change.Interrupts(member.Pod))
}

func (c changes) caveat(members []rollout.Member, revision string) string {
	if !c.insists && slices.ContainsFunc(members, func(member rollout.Member) bool { return c.undrained(member, revision) }) {
		return "Pods from before the InPlaceRollout lack the readiness gate, and restart without leaving their Services first."
	}
	return ""
}
