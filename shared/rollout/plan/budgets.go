package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"refit.dev/shared/budget"
	"refit.dev/shared/rollout/assess"
)

// disruptions counts what each PodDisruptionBudget has given that its status does not show.
type disruptions map[*budget.Budget]int

// pendingDisruptions counts the pods that have yet to stay up. Their PodDisruptionBudgets take them for healthy, and
// would let the rollout update one pod after another to a revision on which they all crash a moment later.
//
// It also counts a workload's replicas that a budget does not know of.
func pendingDisruptions(rollout *assess.Rollout) disruptions {
	pending := disruptions{}
	for _, pod := range rollout.Pods {
		pending.add(pendingIn(pod), 1)
	}
	if replicas := rollout.Input.Limits.Replicas; replicas != nil {
		for _, covering := range budgetsOf(rollout.Pods) {
			pending[covering] += covering.Uncounted(*replicas)
		}
	}
	return pending
}

// budgetsOf returns each budget that a move of any of the pods is charged to, once.
func budgetsOf(pods []*assess.Pod) []*budget.Budget {
	budgets := sets.New[*budget.Budget]()
	for _, pod := range pods {
		budgets.Insert(pod.ChargedBudgets...)
	}
	return budgets.UnsortedList()
}

// pendingIn returns the budgets in which pendingDisruptions counts the pod.
func pendingIn(pod *assess.Pod) (budgets []*budget.Budget) {
	if pod.StaysUpAt.IsZero() {
		return nil
	}
	for _, covering := range pod.BindingBudgets() {
		if covering.ReservedAt(pod.Pod.Name) == nil {
			budgets = append(budgets, covering)
		}
	}
	return budgets
}

func (d disruptions) add(budgets []*budget.Budget, count int) {
	for _, covering := range budgets {
		d[covering] += count
	}
}

// charge counts the disruption of a serving pod, once.
func (d disruptions) charge(pod *assess.Pod) {
	d.add(pendingIn(pod), -1)
	d.add(pod.ChargedBudgets, 1)
}

// refusal names a budget that does not allow a serving pod to be disrupted, or returns "".
func (d disruptions) refusal(pod *assess.Pod) string { return d.refusalBeyond(nil, pod) }

// refusalBeyond is refusal for a pod that can take one of the reservations that other pods have returned.
func (d disruptions) refusalBeyond(returned map[*budget.Budget]int, pod *assess.Pod) string {
	counted := pendingIn(pod)
	for _, covering := range pod.ChargedBudgets {
		failure := covering.BrokenBy()
		// The eviction API goes by the stored status, whatever Refit has counted.
		if pod.Evict {
			failure = covering.SyncFailure()
		}
		if failure != "" {
			const because = " allows no disruption, since Kubernetes cannot count its pods: "
			return "PodDisruptionBudget " + covering.Name() + because + failure
		}
		if covering.Allowed()+returned[covering] <= d[covering]-oneIf(slices.Contains(counted, covering)) {
			return "PodDisruptionBudget " + covering.Name() + " allows no disruption"
		}
	}
	return ""
}
