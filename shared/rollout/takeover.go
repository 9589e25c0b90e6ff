package rollout

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/consistency"
	"refit.dev/shared/podupdate"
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

// takeover is how far a process has checked a rollout's pods for an earlier leader's writes.
type takeover struct {
	// done is set once the cache cannot lack such a write, because this process began the work or has listed the pods.
	done bool
	// checkedEntries has, for each pod that has been read, the time of the budget's entry that it was read for.
	checkedEntries map[types.UID]time.Time
}

// checkReservedPods reads each pod that a PodDisruptionBudget has reserved for no reason that the cache shows. A pod
// is reserved before it is patched, so the entry may be all that has been seen of the previous leader's write.
func (r *reconciliation) checkReservedPods(ctx context.Context) error {
	state := &r.memory.takeover
	if state.done || r.input.Status.StartedAt == nil || len(r.cluster.Budgets) == 0 {
		return nil
	}
	owner := r.input.RecordOwner()
	entries := map[types.UID]time.Time{}
	var unchecked []*corev1.Pod
	for i := range r.input.Pods {
		pod := r.input.Pods[i].Pod
		reservedAt := r.unexplainedEntry(pod, owner)
		if reservedAt.IsZero() || pod.DeletionTimestamp != nil {
			continue
		}
		entries[pod.UID] = reservedAt
		if !reservedAt.Equal(state.checkedEntries[pod.UID]) {
			unchecked = append(unchecked, pod)
		}
	}

	var stale atomic.Bool
	err := inParallel(unchecked, func(pod *corev1.Pod) error {
		stored, err := r.PodWrites(r.object).Refresh(ctx, pod)
		storedPod, _ := stored.(*corev1.Pod)
		// Only this rollout's record matters. What others do to pods that they have reserved must not keep a large
		// fleet from ever getting a reconcile.
		if !equality.Semantic.DeepEqual(recordOn(pod, owner), recordOn(storedPod, owner)) {
			stale.Store(true)
		}
		return err
	})
	if err != nil {
		return err
	}
	state.checkedEntries = entries
	if stale.Load() {
		return errPreviousLeaderWrites
	}
	return nil
}

// unexplainedEntry returns the time of the pod's latest entry in a budget that none of its records has, or zero.
func (r *reconciliation) unexplainedEntry(pod *corev1.Pod, owner string) (latest time.Time) {
	for _, covering := range r.cluster.Budgets[pod.Namespace] {
		at := covering.ReservedAt(pod.Name)
		if at != nil && at.After(latest) && !r.cluster.Parse(pod, owner).HasReservation(at) {
			latest = at.Time
		}
	}
	return latest
}

func recordOn(pod *corev1.Pod, owner string) podupdate.Record {
	if pod == nil {
		return podupdate.Record{}
	}
	records, _ := podupdate.Read(pod) // A pod whose records cannot be read is passed over in any case.
	return records[owner]
}

// checkAllPods compares every pod's records with the API server's, once, before a decision closes work that another
// leader began. Listing a large fleet takes long, so a new leader does not start with it.
func (r *reconciliation) checkAllPods(ctx context.Context, next refit.RolloutStatus) error {
	if r.memory.takeover.done || !closesWork(r.input.Status, next) {
		return nil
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
	r.memory.takeover = takeover{done: true}
	if stale.Load() {
		return errPreviousLeaderWrites
	}
	return nil
}

// closesWork reports whether a change of status ends the rollout's work, or drops a candidate or withdrawn revision.
// After either, nothing would look for a pod that the stale cache had hidden.
func closesWork(before, after refit.RolloutStatus) bool {
	if before.StartedAt == nil {
		return false
	}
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
