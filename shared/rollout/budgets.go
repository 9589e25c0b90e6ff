package rollout

import (
	"context"
	"errors"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/budget"
)

// podsByBudget holds the names of pods for each PodDisruptionBudget.
type podsByBudget map[*budget.Budget][]string

// add enters a write's pod under each budget that the write reserves it in.
func (p podsByBudget) add(write PodWrite) {
	for _, covering := range write.Reserve {
		p[covering] = append(p[covering], write.Pod.Name)
	}
}

// updateBudgets makes one write to each budget, with all its reservations, renewals and releases. It returns the
// pod writes that may go ahead, which are those whose every budget took them.
func (r *reconciliation) updateBudgets(ctx context.Context, decision Decision) ([]PodWrite, error) {
	reserve := podsByBudget{}
	for covering := range decision.Releases {
		reserve[covering] = nil
	}
	maps.Copy(reserve, decision.Renewals)
	for _, write := range decision.Writes {
		reserve.add(write)
	}

	var failure error
	failed := map[*budget.Budget]bool{}
	for covering, pods := range reserve {
		err := covering.Update(ctx, r.client, pods, decision.Releases[covering], r.cluster.Now)
		failed[covering] = err != nil
		// Whatever changed or deleted the budget brings another pass.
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

// abandonReservations takes back the entries that this pass made for pods that it did not touch.
func (d *Driver) abandonReservations(ctx context.Context, unused podsByBudget) error {
	var failure error
	for covering, pods := range unused {
		failure = errors.Join(failure, client.IgnoreNotFound(covering.Abandon(ctx, d.client, pods)))
	}
	return failure
}
