package update

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"refit.dev/services/inplace-updater/internal/podchange"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podconfig"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout"
	"refit.dev/shared/templatediff"
)

// changes is the engine's source of pod changes for an InPlaceRollout. It adds to podchange, which knows only the
// templates, every other reason why a pod cannot be updated in place.
type changes struct {
	*podchange.Changes
	s snapshot
	// reasons has the replacementReason of each pod that has one.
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
		Annotations: templatediff.RulesOf(&s.rollout.Spec),
		Grace:       s.grace(),
		Labels:      labelsOf,
		HalfWay:     s.workload.HalfWayLabels(),
	}
	return changes{Changes: podchange.NewChanges(s.template, options), s: s, reasons: map[types.UID]string{}}
}

// Obstacle says why member cannot reach a revision in place, or returns "".
func (c changes) Obstacle(info rollout.PodInfo, revision string) string {
	s := c.s
	if reason := c.reasons[info.Pod.UID]; reason != "" {
		return reason
	}
	if s.rollout.Spec.Policy == refit.Replace {
		return s.workload.Obstacle(templatediff.Diff{}, s.rollout)
	}
	obstacle := cmp.Or(
		c.Changes.Obstacle(info, revision),
		s.clusterObstacles[transition{info.Revision, revision}],
		s.configObstacle(info.Revision),
	)
	switch {
	case obstacle != "":
		return obstacle
	case len(podconfig.CopiesOf(info.Pod)) > 0:
		return "pod " + info.Pod.Name + " reads copies of the stable revision's ConfigMaps"
	case info.Revision == unknownRevision:
		return "the template of pod " + info.Pod.Name + " is not known"
	// A rollback waits for a replacement only if it must. A restart does less harm than staying on a rejected revision.
	case slices.Contains(s.rollout.Status.WithdrawnRevisions, info.Revision):
		return s.budgetObstacle(info.Pod)
	default:
		return cmp.Or(c.downtimeObstacle(info, revision), s.budgetObstacle(info.Pod))
	}
}

// budgetObstacle names a PodDisruptionBudget that lets the pod be replaced but not updated in place, or returns "".
func (s snapshot) budgetObstacle(pod *corev1.Pod) string {
	if s.ignoresBudgets() || !podupdate.Available(pod, nil) {
		return ""
	}
	return s.workload.BudgetObstacle(s.budgets.Covering(pod), s.rollout)
}

// downtimeObstacle says why updating an available pod in place would fail requests that replacing it would not, or
// returns "".
func (c changes) downtimeObstacle(info rollout.PodInfo, revision string) string {
	s := c.s
	if !podupdate.Available(info.Pod, nil) {
		return ""
	}
	var obstacle string
	switch {
	case !podupdate.HasReadinessGate(info.Pod) && s.needsDrain(info.Pod):
		obstacle = "pod " + info.Pod.Name + " lacks the readiness gate, and cannot leave its Services before a restart"
	// Skip this while the workload has surplus pods. After a scale-down to one replica, the pod that stays may be one
	// that was already updated in place.
	case len(s.workload.Pods) <= s.workload.Replicas:
		obstacle = s.workload.RestartObstacle(s.rollout)
	}
	if obstacle == "" {
		return ""
	}
	// A change that restarts nothing causes no downtime.
	change, err := c.Change(info, revision, s.now)
	if err == nil && !change.More && !change.Interrupts(info.Pod) {
		return ""
	}
	return obstacle
}
