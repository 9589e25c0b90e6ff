package rollouts

import (
	"context"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/budget"
)

// Budgets returns the PodDisruptionBudgets of a namespace, or of all if it is empty, as Refit's services count them.
func (c Cluster) Budgets(ctx context.Context, namespace string, now time.Time) (budget.Index, error) {
	var list policyv1.PodDisruptionBudgetList
	if err := c.Client.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		return nil, err
	}
	index := budget.NewIndex(list.Items)
	readers := budget.Readers{Pods: c.Client, DaemonSets: c.Client}
	return index, budget.CountDaemonSetPods(ctx, readers, index.Failing(), now)
}
