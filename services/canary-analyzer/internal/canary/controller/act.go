package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"refit.dev/services/canary-analyzer/internal/canary/frozen"
	"refit.dev/services/canary-analyzer/internal/canary/stages"
	"refit.dev/services/canary-analyzer/internal/canary/workloads"
	"refit.dev/services/canary-analyzer/internal/reference"
	"refit.dev/services/canary-analyzer/internal/router"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/patches"
)

// historyLimit bounds the revisions that are kept, and with them the old copies of Secrets.
const historyLimit = 3

// act carries out the plan, capacity first: pods are added before the route changes, and removed only after.
func (p *pass) act(ctx context.Context) error {
	plan := p.decision.Plan
	if plan.Frozen || plan.Finish {
		return nil
	}
	// Taking traffic back must not wait for anything else that has gone wrong.
	prepared := errors.Join(p.arms.Prepare(ctx, plan, p.revision), p.scalers.KeepPrimary(ctx, plan))
	retreating := p.decision.Status.Run.Stage == flagger.StageReturning
	if prepared != nil && !retreating {
		return prepared
	}
	routed := p.route(ctx)
	if err := errors.Join(prepared, p.scalers.KeepTarget(ctx, plan.Target), p.arms.Size(ctx, plan), routed); err != nil {
		return err
	}
	return p.prune(ctx)
}

func (p *pass) revision(name string) (frozen.Revision, error) {
	stored, found := frozen.Decode(p.history.Data(name))
	if !found {
		return stored, reference.Unusable{Reason: "RevisionMissing", Message: fmt.Sprintf(
			"ControllerRevision %s is missing. Put the target back as it was in that revision, which makes it again.", name)}
	}
	return stored, nil
}

func (p *pass) route(ctx context.Context) (err error) {
	status, waiting, keeper := &p.decision.Status, "", p.router
	if status.Run != nil && status.Run.RoutedAt == nil {
		keeper = p.liveRouter
	}
	switch p.decision.Plan.Apex {
	case stages.Untouched:
		return nil
	case stages.ToTarget:
		err = keeper.Restore(ctx, p.canary)
	case stages.ToPrimary:
		split := router.Split{
			Route:         status.Run.Route,
			Cookie:        status.SessionAffinityCookie,
			PrimaryCookie: status.PrimarySessionAffinityCookie,
			Interval:      p.snapshot.Settings.Interval,
		}
		if split.Weight == 0 {
			split.ExpiredCookie = status.PreviousSessionAffinityCookie
		}
		// The primary may be down while the canary covers for it, so no cookie may keep a client there.
		if split.Weight == 100 && status.Run.Outcome != "" {
			split.PrimaryCookie = ""
		}
		waiting, err = keeper.Apply(ctx, p.canary, split)
		// A router takes the canary's traffic away whatever the spec, and then reports just that flaw.
		if p.unroutable != nil && split.Route == (flagger.Route{}) && err != nil && err.Error() == p.unroutable.Error() {
			err = nil
		}
	}
	if err != nil {
		return fmt.Errorf("writing the route: %w", err)
	}
	p.decision.Routed(waiting, p.snapshot.Settings, p.clock.Now())
	return nil
}

// prune waits until no pod of the primary's can still need an older copy of a config.
func (p *pass) prune(ctx context.Context) error {
	status, made := &p.decision.Status, p.snapshot.Primary
	if status.Run.Stage != flagger.StageEnded || !made.Observed || made.Total > made.Updated {
		return nil
	}
	used := []string{p.snapshot.Live, status.LastPromotedSpec, status.PreviousPromotedSpec, status.Run.Revision}
	err := p.history.Prune(ctx, historyLimit, func(name string) bool { return slices.Contains(used, name) })
	if err != nil || p.canary.Spec.TargetRef.Kind == "Service" {
		return err
	}
	var kept []map[string]string
	for _, item := range p.history.Items() {
		stored, _ := frozen.Decode(item.Data.Raw)
		kept = append(kept, stored.Configs)
	}
	return p.copies.Prune(ctx, kept)
}

// finish lets a deleted Canary go, leaving no hold on its target and no user's route leading to its Services.
func (p *pass) finish(ctx context.Context) error {
	if !controllerutil.ContainsFinalizer(p.canary, flagger.Finalizer) {
		return nil
	}
	if err := workloads.Release(ctx, workloads.Access{Reader: p.cache, Writer: p.writer, Canary: p.canary}); err != nil {
		return err
	}
	switch {
	case p.decision.Plan.Keep:
		// Deleting it again, this way, has the garbage collector disown what the Canary has.
		err := p.writer.Delete(ctx, p.canary, client.PropagationPolicy(metav1.DeletePropagationOrphan))
		if err := cmp.Or(err, p.live.Get(ctx, p.key, p.canary)); err != nil {
			return fmt.Errorf("keeping the Canary's objects: %w", err)
		}
	case p.router != nil && (p.arms != nil || p.canary.Status.Run != nil):
		err := p.liveRouter.Restore(ctx, p.canary)
		if _, unusable := errors.AsType[reference.Unusable](err); err != nil && !unusable && !meta.IsNoMatchError(err) {
			return fmt.Errorf("restoring the route: %w", err)
		}
	}
	return p.setFinalizer(ctx, false)
}

func (p *pass) setFinalizer(ctx context.Context, wanted bool) error {
	next := p.canary.DeepCopy()
	if (wanted && !controllerutil.AddFinalizer(next, flagger.Finalizer)) ||
		(!wanted && !controllerutil.RemoveFinalizer(next, flagger.Finalizer)) {
		return nil
	}
	err := p.client.Patch(ctx, next, patches.IfUnchanged(p.canary))
	if err != nil {
		return fmt.Errorf("changing the finalizer: %w", err)
	}
	*p.canary = *next
	return nil
}
