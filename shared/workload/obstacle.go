package workload

import (
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/budget"
	"refit.dev/shared/templatediff"
)

// Obstacle says why the workload's pods cannot be updated in place with this diff, or returns "" if they can. The text
// goes into status messages and admission refusals.
func (w Workload) Obstacle(diff templatediff.Diff, rollout *refit.InPlaceRollout) string {
	switch {
	case rollout.Spec.Policy == refit.Replace:
		return "InPlaceRollout " + rollout.Name + " has policy Replace"
	case !diff.InPlace():
		return diff.Obstacle() + " cannot change in a running pod"
	case diff.Restarts:
		return w.RestartObstacle(rollout)
	default:
		return ""
	}
}

// RestartObstacle says why the workload's strategy rules out restarting containers in place, or returns "".
func (w Workload) RestartObstacle(rollout *refit.InPlaceRollout) string {
	remedy := "; to allow it, set maxUnavailable in InPlaceRollout " + rollout.Name
	switch {
	case w.Replicas == 0 || rollout.Spec.MaxUnavailable != nil:
		return ""
	case w.MaxUnavailable(&rollout.Spec) == 0:
		return "the " + w.Kind + " allows no pod to be down" + remedy
	case w.Strategy.Recreate:
		return "the strategy Recreate never runs two revisions at once, and an in-place update does" + remedy
	default:
		return ""
	}
}

// BudgetObstacle names one of a pod's PodDisruptionBudgets that would block an in-place update for ever, and that a new
// pod beside the old one would satisfy. It returns "" if there is none.
func (w Workload) BudgetObstacle(covering []*budget.Budget, rollout *refit.InPlaceRollout) string {
	if !w.Strategy.Surges() || rollout.Spec.Policy == refit.InPlaceOnly {
		return ""
	}
	for _, pdb := range covering {
		if pdb.RequiresAllOf(w.Replicas) {
			return "PodDisruptionBudget " + pdb.Name() + " requires as many pods as the " + w.Kind + " has"
		}
	}
	return ""
}
