package admit

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/injector/internal/holdpolicy"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/gatelabel"
	"refit.dev/shared/rollout"
	"refit.dev/shared/workload"
)

// labelledRollout returns the InPlaceRollout that a workload's label names, or nil. It checks that the rollout is for
// this workload, since a label can outlive its rollout or be copied from another workload.
func (h *workloads) labelledRollout(ctx context.Context, w workload.Workload) *refit.InPlaceRollout {
	var found refit.InPlaceRollout
	key := client.ObjectKey{Namespace: w.GetNamespace(), Name: w.GetLabels()[refit.ManagedLabel]}
	if key.Name == "" || h.get(ctx, key, &found) != nil || !w.Is(found.Spec.TargetRef) {
		return nil
	}
	return &found
}

// rolloutOf returns the InPlaceRollout that is responsible for a write, or nil. That can be a rollout that has not
// labelled the workload yet, or has not even been generated yet. inplace-updater does both, and a change must be held
// even while inplace-updater is down.
func (h *workloads) rolloutOf(
	ctx context.Context,
	write holdpolicy.Write,
	sameTemplate bool,
) (*refit.InPlaceRollout, error) {
	if sameTemplate {
		if named := h.labelledRollout(ctx, write.Old); named != nil {
			return named, nil
		}
	}
	// The template changes, so read from the API server. One apply may edit the rollout and then the template, and once
	// a change has been admitted without a hold, Kubernetes rolls it out.
	var all refit.InPlaceRolloutList
	if err := h.live.List(ctx, &all, client.InNamespace(write.Old.GetNamespace())); err != nil {
		return nil, fmt.Errorf("listing InPlaceRollouts: %w", err)
	}
	var named *refit.InPlaceRollout
	for i := range all.Items {
		item := &all.Items[i]
		if item.Name == write.Old.GetLabels()[refit.ManagedLabel] && write.Old.Is(item.Spec.TargetRef) {
			named = item
		}
	}
	if named != nil && named.DeletionTimestamp == nil {
		return named, nil
	}
	next, err := h.nextRollout(ctx, write.Next, workload.Oldest(all.Items, write.Old.Reference()))
	if next == nil || err != nil {
		return named, err
	}
	// The rollout that is being deleted keeps its name in the label, until it has handed the workload to the next one.
	if named != nil {
		next.Name = named.Name
	}
	return next, nil
}

// nextRollout returns the rollout that is about to manage a workload: own, the user's, if that is not nil, or else the
// one that a refit.dev/gate label will generate. It returns nil if inplace-updater would never lift a hold, because it
// is not installed or the workload belongs to a Canary.
func (h *workloads) nextRollout(
	ctx context.Context,
	w workload.Workload,
	own *refit.InPlaceRollout,
) (*refit.InPlaceRollout, error) {
	if own == nil {
		var namespace corev1.Namespace
		if err := h.live.Get(ctx, client.ObjectKey{Name: w.GetNamespace()}, &namespace); err != nil {
			return nil, fmt.Errorf("reading namespace %s: %w", w.GetNamespace(), err)
		}
		if gatelabel.GateOf(w, &namespace) == "" || namespace.Name == h.namespace {
			return nil, nil
		}
		own = &refit.InPlaceRollout{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: gatelabel.RolloutName(w.Kind, w.GetName())},
		}
	}
	if installed, err := UpdaterInstalled(ctx, h.cache, h.namespace); !installed {
		return nil, err
	}
	if ofCanary, err := h.belongsToCanary(ctx, w); ofCanary || err != nil {
		return nil, err
	}
	return own, nil
}

// belongsToCanary reports whether a workload is a Canary's target or primary. The Canary may be served by Flagger, in
// which case Refit sees only the primary that it owns.
func (h *workloads) belongsToCanary(ctx context.Context, w workload.Workload) (bool, error) {
	primary := workload.New(w.Kind)
	err := h.live.Get(
		ctx,
		client.ObjectKey{Namespace: w.GetNamespace(), Name: w.GetName() + flagger.PrimarySuffix},
		primary,
	)
	if client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("looking for a Canary's copy of %s: %w", w, err)
	}
	if owned := gatelabel.OwnedByCanary(w) || gatelabel.OwnedByCanary(primary); owned || !h.scope.Flagger {
		return owned, nil
	}
	var canaries flagger.CanaryList
	if err := h.live.List(ctx, &canaries, client.InNamespace(w.GetNamespace())); err != nil {
		return false, fmt.Errorf("listing Canaries: %w", err)
	}
	return slices.ContainsFunc(canaries.Items, func(canary flagger.Canary) bool {
		return hasTarget(&canary, w.Kind, w.GetName())
	}), nil
}

// rolloutOfRecreated returns the rollout that has to hold a workload from its creation, or nil. That is the case if the
// workload was deleted and is being created again, and either its rollout has a template that was not promoted, or it
// will adopt running pods. Without a hold, deleting and re-creating a workload would bypass its Gate.
func (h *workloads) rolloutOfRecreated(ctx context.Context, w workload.Workload) (*refit.InPlaceRollout, error) {
	found, err := workload.RolloutOf(ctx, h.cache, w.GetNamespace(), w.Reference())
	if found == nil || found.Status.StableRevision == "" {
		return nil, err
	}
	found, err = h.nextRollout(ctx, w, found)
	if found == nil {
		return nil, err
	}
	if rollout.KeepsNewPodsOnStable(found.Status.RolloutStatus) || len(found.Status.RejectedRevisions) > 0 {
		return found, nil
	}
	if orphans, err := h.hasOrphans(ctx, w); !orphans {
		return nil, err
	}
	return found, nil
}
