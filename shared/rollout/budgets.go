package rollout

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/budget"
)

// recountInterval is how often a blocked rollout counts again the pods of a PodDisruptionBudget that Refit counts
// itself. Nothing writes to such a budget when a reservation lapses, or when another rollout's pod gets ready.
const recountInterval = 10 * time.Second

// readBudgets returns the PodDisruptionBudgets of the rollout's namespace, or of all namespaces if it has none.
func (r *reconciliation) readBudgets(ctx context.Context, now time.Time) (budget.Index, error) {
	var list policyv1.PodDisruptionBudgetList
	err := r.client.List(ctx, &list, client.InNamespace(r.input.Ref.Namespace), client.UnsafeDisableDeepCopy)
	if err != nil {
		return nil, fmt.Errorf("listing PodDisruptionBudgets: %w", err)
	}
	index := budget.NewIndex(list.Items)
	failing := slices.DeleteFunc(index.Failing(), func(b *budget.Budget) bool {
		return !slices.ContainsFunc(r.input.Pods, func(info PodInfo) bool { return b.Covers(info.Pod) })
	})
	err = budget.CountDaemonSetPods(ctx, budget.Readers{Pods: r.client, DaemonSets: r.DaemonSets}, failing, now)
	r.countsBudgets = slices.ContainsFunc(failing, (*budget.Budget).CountedByRefit)
	return index, err
}

// podsByBudget has the names of pods for each PodDisruptionBudget.
type podsByBudget map[*budget.Budget][]string

// add lists a write's pod under each PodDisruptionBudget in which the write needs a reservation.
func (p podsByBudget) add(write PodWrite) {
	for _, covering := range write.Reserve {
		p[covering] = append(p[covering], write.Pod.Name)
	}
}

// updateBudgets makes one write to each PodDisruptionBudget, with all the reservations to add, renew and remove. It
// returns the pod writes that may go ahead, which are those whose reservations were all stored.
func (r *reconciliation) updateBudgets(ctx context.Context, decision Decision) ([]PodWrite, error) {
	reserve := podsByBudget{}
	for covering := range decision.EndedReservations {
		reserve[covering] = nil
	}
	maps.Copy(reserve, decision.Renewals)
	for _, write := range decision.Writes {
		reserve.add(write)
	}

	var failure error
	failed := map[*budget.Budget]bool{}
	for covering, pods := range reserve {
		err := covering.Update(ctx, r.client, pods, decision.EndedReservations[covering], r.cluster.Now)
		failed[covering] = err != nil
		// Whatever changed or deleted the budget brings another reconcile.
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			failure = errors.Join(failure, err)
		}
	}

	var allowed []PodWrite
	unused := podsByBudget{}
	for _, write := range decision.Writes {
		if slices.ContainsFunc(write.Reserve, func(covering *budget.Budget) bool { return failed[covering] }) {
			unused.add(write)
		} else {
			allowed = append(allowed, write)
		}
	}
	maps.DeleteFunc(unused, func(covering *budget.Budget, _ []string) bool { return failed[covering] })
	return allowed, errors.Join(failure, r.abandonReservations(ctx, unused))
}

// abandonReservations removes the reservations that this reconcile made for pods that it did not change after all.
func (d *Driver) abandonReservations(ctx context.Context, unused podsByBudget) error {
	var failure error
	for covering, pods := range unused {
		failure = errors.Join(failure, client.IgnoreNotFound(covering.Abandon(ctx, d.client, pods)))
	}
	return failure
}
