package update

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"refit.dev/services/inplace-updater/internal/podchange"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podconfig"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout"
	"refit.dev/shared/templatediff"
)

// changes adds to the differences between templates every other reason why a pod cannot be updated in place.
type changes struct {
	*podchange.Changes
	s snapshot
	// reasons holds the replacementReason of each pod that has one.
	reasons map[types.UID]string
}

func (s snapshot) newChanges() changes {
	labels := map[string]map[string]string{}
	labelsOf := func(revision string) map[string]string {
		if _, known := labels[revision]; !known {
			labels[revision] = s.workload.Labels(s.template(revision))
		}
		return labels[revision]
	}
	options := podchange.Options{
		Annotations: templatediff.RulesOf(
			&s.rollout.Spec,
		),
		Grace:   s.grace(),
		Labels:  labelsOf,
		HalfWay: s.workload.HalfWayLabels(),
	}
	return changes{Changes: podchange.NewChanges(s.template, options), s: s, reasons: map[types.UID]string{}}
}

// Obstacle says why member cannot reach a revision in place, or returns "".
func (c changes) Obstacle(member rollout.Member, revision string) string {
	s := c.s
	if reason := c.reasons[member.Pod.UID]; reason != "" {
		return reason
	}
	if s.rollout.Spec.Policy == refit.Replace {
		return s.workload.Obstacle(templatediff.Diff{}, s.rollout)
	}
	obstacle := cmp.Or(
		c.Changes.Obstacle(member, revision),
		s.clusterObstacles[transition{member.Revision, revision}],
		s.configObstacle(member.Revision),
	)
	switch {
	case obstacle != "":
		return obstacle
	case len(podconfig.CopiesOf(member.Pod)) > 0:
		return "pod " + member.Pod.Name + " reads copies of the stable revision's ConfigMaps"
	case member.Revision == unknownRevision:
		return "the template of pod " + member.Pod.Name + " is not known"
	// A restart is a lesser harm than staying on a revision that was rejected.
	case slices.Contains(s.rollout.Status.WithdrawnRevisions, member.Revision):
		return ""
	default:
		return c.downtimeObstacle(member, revision)
	}
}

// downtimeObstacle is set if updating a serving pod in place would fail requests that its replacement would not.
func (c changes) downtimeObstacle(member rollout.Member, revision string) string {
	s, obstacle := c.s, ""
	switch {
	case !podupdate.Available(member.Pod, nil):
	case !podupdate.HasGate(member.Pod) && s.needsDrain(member.Pod):
		obstacle = "pod " + member.Pod.Name + " lacks the readiness gate, and cannot leave its Services before a restart"
	// A workload that has been scaled down to one pod may yet keep one that was updated in place.
	case len(s.workload.Pods) <= s.workload.Replicas:
		obstacle = s.workload.RestartObstacle(s.rollout)
	}
	if obstacle == "" {
		return ""
	}
	if change, err := c.Change(member, revision, s.now); err == nil && !change.More && !change.Interrupts(member.Pod) {
		return ""
	}
	return obstacle
}
