// Package upgrade is the SidecarSet controller. Each reconcile stores the spec as a revision, reads the SidecarSet's
// pods into a snapshot, and runs the rollout engine on it. Package fleet makes the decisions that are specific to
// sidecars.
//
// Start with Reconcile in controller.go.
package upgrade

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/services/sidecar-upgrader/internal/fleet"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/consistency"
	"refit.dev/shared/podcache"
	"refit.dev/shared/podresize"
	"refit.dev/shared/revision"
	"refit.dev/shared/rollout"
	"refit.dev/shared/sidecarset"
	"refit.dev/shared/validate"
)

const (
	defaultHistoryLimit = 10
	// cacheDelay is how soon to reconcile again while the cache is stale, or the index of SidecarSets has not synced.
	cacheDelay = 10 * time.Millisecond
)

type controller struct {
	client          client.Client
	clock           clock.PassiveClock
	namespace       string
	kruiseNamespace string
	// servedNamespaces has the one name "" if Refit serves them all.
	servedNamespaces []string
	minUptime        time.Duration
	resizes          podresize.Support
	pods             *podcache.Cache
	stamps           stamps
	sets             *sidecarset.Index
	revisions        revision.Store
	driver           *rollout.Driver
}

func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	err := c.driver.CheckCache(ctx, request.NamespacedName)
	if errors.Is(err, consistency.ErrUnseen) {
		// Do not rely on the watch event of the unseen status write. In a large fleet such events are delayed, and a
		// verdict would be delayed with them.
		return reconcile.Result{RequeueAfter: cacheDelay}, nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	var set kruise.SidecarSet
	err = c.client.Get(ctx, request.NamespacedName, &set)
	if apierrors.IsNotFound(err) {
		c.driver.Forget(request.NamespacedName)
		c.stamps.forget(request.Name)
		return reconcile.Result{}, errors.Join(c.abandonPodUpdates(ctx, request.Name), c.pruneDeleted(ctx, request.Name))
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	if !c.sets.Synced() {
		return reconcile.Result{RequeueAfter: cacheDelay}, nil
	}
	if errs := validate.SidecarSet(&set); len(errs) > 0 {
		return reconcile.Result{}, c.stall(ctx, &set, "InvalidSpec", errs.ToAggregate().Error())
	}
	if set.DeletionTimestamp != nil && !controllerutil.ContainsFinalizer(&set, refit.ReleaseFinalizer) {
		return reconcile.Result{}, c.abandonPodUpdates(ctx, set.Name)
	}
	result, err := c.reconcileSet(ctx, &set)
	if errors.Is(err, rollout.ErrNeedsAllPods) {
		return c.reconcileSet(ctx, &set)
	}
	return result, err
}

// stall puts the pods that were being upgraded back in service, and reports why the SidecarSet cannot go on.
func (c *controller) stall(ctx context.Context, set *kruise.SidecarSet, reason, message string) error {
	if err := c.abandonPodUpdates(ctx, set.Name); err != nil {
		return err
	}
	if set.DeletionTimestamp != nil {
		return c.driver.SetFinalizer(ctx, set, false)
	}
	summary := rollout.Summary{Phase: refit.PhaseStalled, Reason: reason, Message: message}
	return c.driver.Report(ctx, set, set.Status.RolloutStatus, summary, func(status refit.RolloutStatus) {
		set.Status.ObservedGeneration = set.Generation
		set.Status.RolloutStatus = status
	})
}

func (c *controller) abandonPodUpdates(ctx context.Context, set string) error {
	return c.driver.AbandonUpdates(ctx, set, c.podsOf(set))
}

// pruneDeleted deletes a deleted SidecarSet's revisions, except those that pods still run. If the SidecarSet is applied
// again, those show which revision is stable.
func (c *controller) pruneDeleted(ctx context.Context, set string) error {
	history, err := c.revisions.LoadUnowned(ctx, set, c.namespace)
	if err != nil {
		return err
	}
	running := fleet.PodsByRevision(set, history.Items(), c.podsOf(set))
	return history.Prune(ctx, 0, func(name string) bool { return running[name] > 0 })
}

// needsStableRevision reports whether new pods may have to be injected from a SidecarSet's stable revision.
func needsStableRevision(set *kruise.SidecarSet) bool {
	if set.Status.StableRevision == "" {
		return false
	}
	options, _ := sidecarset.OptionsOf(set)
	return options.Gate != "" || rollout.KeepsNewPodsOnStable(set.Status.RolloutStatus)
}

func (c *controller) reconcileSet(ctx context.Context, set *kruise.SidecarSet) (reconcile.Result, error) {
	history, latest, err := c.recordRevision(ctx, set)
	if err != nil {
		return reconcile.Result{}, err
	}
	if stable := set.Status.StableRevision; needsStableRevision(set) && history.Data(stable) == nil {
		return reconcile.Result{}, c.stall(ctx, set, "StableRevisionMissing", fmt.Sprintf(
			"ControllerRevision %s/%s is missing, so new pods cannot be injected. "+
				"Put the spec back as it was in that revision, which makes it again.",
			c.namespace,
			stable,
		))
	}
	snapshot, err := c.gather(ctx, set)
	if err != nil {
		return reconcile.Result{}, err
	}
	snapshot.Latest, snapshot.Revisions = latest, history.Items()
	input, wake, err := fleet.Input(snapshot)
	if err == nil && mayPassGateUnjudged(input, len(snapshot.Revisions)) {
		err = c.checkCacheHasPods(ctx, set.Name, snapshot.Pods)
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	// Add the finalizer before any pod can get the candidate, so that deleting the SidecarSet rolls such pods back.
	if set.DeletionTimestamp == nil && fleet.NeedsFinalizer(set.Status.RolloutStatus) {
		if err := c.driver.SetFinalizer(ctx, set, true); err != nil {
			return reconcile.Result{}, err
		}
	}
	outcome, err := c.driver.Run(ctx, set, input, func(decision rollout.Decision) {
		set.Status = fleet.Status(snapshot, decision)
		set.Status.CollisionCount = new(history.Collisions(set.Name, latest))
	})
	if err != nil {
		return reconcile.Result{}, err
	}

	if fleet.CanRemoveFinalizer(snapshot, outcome.Decision) {
		if err := c.driver.SetFinalizer(ctx, set, false); err != nil {
			return reconcile.Result{}, err
		}
	}
	result := reconcile.Result{RequeueAfter: outcome.RequeueAfter}
	if wait := wake.Sub(snapshot.Now); wait > 0 && (result.RequeueAfter == 0 || wait < result.RequeueAfter) {
		result.RequeueAfter = wait
	}
	inUse := input.InUse(outcome.Status)
	pinned := sidecarset.Pinned(set.Spec.InjectionStrategy.Revision, history.Items())
	limit := int(ptr.Deref(set.Spec.RevisionHistoryLimit, defaultHistoryLimit))
	return result, errors.Join(
		c.markUpgradable(ctx, set.Name, input.Pods, outcome.NeedRecreation),
		history.Prune(ctx, limit, func(name string) bool { return inUse(name) || (pinned != nil && pinned.Name == name) }))
}
