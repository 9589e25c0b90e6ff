package rollout

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/consistency"
	"refit.dev/shared/podhealth"
)

// When a replica becomes the leader, its cache can lack the previous leader's last writes, and it has no record of
// them. It would treat a restarting pod as untouched, and so exceed maxUnavailable or a Gate's step, or end a rollback
// without that pod. This file finds such writes and adds them to the rollout's PodWrites.
//
// Waiting for the cache to reach the API server's present resourceVersion would be simpler, but would delay every
// takeover. When no pod changes, a cache learns that version only from a watch bookmark, about once a minute.

// listPageSize is how many pods are listed at once.
const listPageSize = 500

var errPreviousLeaderWrites = fmt.Errorf("%w: it lacks some of the previous leader's", consistency.ErrUnseen)

// checkAllPods compares every pod's records with the API server's, once, before a decision goes on with or closes work
// that another leader began.
func (r *reconciliation) checkAllPods(ctx context.Context, decision Decision) error {
	before := r.input.Status
	if r.memory.knowsAllWrites || before.StartedAt == nil {
		return nil
	}
	if !needsBudget(decision) && !closesWork(before, decision.Status) {
		return nil
	}
	if r.input.Selection != nil {
		r.memory.workingSet.Reset()
		return fmt.Errorf("%w: they have to be compared with the API server's", ErrNeedsAllPods)
	}
	cached := make(map[types.UID]*corev1.Pod, len(r.input.Pods))
	var namespaces []string
	for _, info := range r.input.Pods {
		cached[info.Pod.UID] = info.Pod
		namespaces = append(namespaces, info.Pod.Namespace)
	}
	slices.Sort(namespaces)

	var stale atomic.Bool
	compare := func(stored *metav1.PartialObjectMetadata) error {
		const key = refit.UpdateStateAnnotation
		pod := cached[stored.UID]
		if pod == nil || pod.Annotations[key] == stored.Annotations[key] {
			return nil
		}
		stale.Store(true)
		_, err := r.PodWrites(r.object).Refresh(ctx, pod)
		return err
	}
	err := inParallel(slices.Compact(namespaces), func(namespace string) error {
		return r.listStoredPods(ctx, namespace, compare)
	})
	if err != nil {
		return err
	}
	r.memory.knowsAllWrites = true
	if stale.Load() {
		return errPreviousLeaderWrites
	}
	return nil
}

// needsBudget is false for a decision that does nothing to pods but roll back those that are down. Listing a large
// fleet takes long, and such a rollback must not wait for it.
func needsBudget(decision Decision) bool {
	return len(decision.Removals) > 0 || slices.ContainsFunc(decision.Writes, func(write PodWrite) bool {
		return podhealth.Ready(write.Pod) || !slices.Contains(decision.Status.WithdrawnRevisions, write.From)
	})
}

// closesWork reports whether a change of status ends the rollout's work, or drops a candidate or withdrawn revision.
// After either, nothing would look for a pod that the stale cache had hidden.
func closesWork(before, after refit.RolloutStatus) bool {
	kept := append([]string{"", after.StableRevision, after.CandidateRevision}, after.WithdrawnRevisions...)
	dropped := func(revision string) bool { return !slices.Contains(kept, revision) }
	return after.StartedAt == nil ||
		dropped(before.CandidateRevision) ||
		slices.ContainsFunc(before.WithdrawnRevisions, dropped)
}

func (d *Driver) listStoredPods(
	ctx context.Context, namespace string, visit func(*metav1.PartialObjectMetadata) error,
) error {
	for next := ""; ; {
		var page metav1.PartialObjectMetadataList
		page.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PodList"))
		err := d.live.List(ctx, &page, client.InNamespace(namespace), client.Limit(listPageSize), client.Continue(next))
		if err != nil {
			return fmt.Errorf("listing the pods of namespace %s: %w", namespace, err)
		}
		for i := range page.Items {
			if err := visit(&page.Items[i]); err != nil {
				return err
			}
		}
		if page.Continue == "" {
			return nil
		}
		next = page.Continue
	}
}

// inParallel returns only the first error: with the API server away, there may be a thousand alike.
func inParallel[T any](items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(workers)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}
