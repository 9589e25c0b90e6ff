package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"refit.dev/services/canary-analyzer/internal/canary/primary"
	"refit.dev/services/canary-analyzer/internal/canary/stages"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
	"refit.dev/shared/router"
)

// historyLimit bounds how many revisions are kept, and with them how many old copies of Secrets.
const historyLimit = 3

// apply carries out the plan. The primary comes before the route and the target after it, so that pods exist before
// they get traffic, and lose their traffic before they are removed.
func (r *reconciliation) apply(ctx context.Context) error {
	plan := r.decision.Plan
	if plan.Action != stages.Apply {
		return nil
	}
	primaryErr := errors.Join(
		r.workloads.ApplyPrimary(ctx, plan, r.storedRevision),
		r.autoscalers.ApplyPrimary(ctx, plan),
	)
	// Taking traffic from the canary must not wait for anything else that has gone wrong.
	if primaryErr != nil && r.decision.Status.Run.Stage != flagger.StageReturning {
		return primaryErr
	}
	routeErr := r.applyRoute(ctx)
	targetErr := errors.Join(r.autoscalers.ApplyTarget(ctx, plan.Target), r.workloads.ApplyTarget(ctx, plan))
	if err := errors.Join(primaryErr, targetErr, routeErr); err != nil {
		return err
	}
	return r.prune(ctx)
}

func (r *reconciliation) storedRevision(name string) (primary.Revision, error) {
	stored, found := primary.DecodeRevision(r.history.Data(name))
	if !found {
		const format = "ControllerRevision %s is missing. " +
			"Put the target back as it was in that revision, which makes it again."
		return stored, conditions.StalledError{Reason: "RevisionMissing", Message: fmt.Sprintf(format, name)}
	}
	return stored, nil
}

func (r *reconciliation) applyRoute(ctx context.Context) error {
	routedBy := r.router
	if r.decision.Status.Run.RoutedAt == nil {
		routedBy = r.liveRouter
	}
	var waiting string
	var err error
	switch r.decision.Plan.Apex {
	case stages.Untouched:
		return nil
	case stages.ToTarget:
		err = routedBy.Restore(ctx, r.canary)
	case stages.ToPrimary:
		split := splitOf(r.decision.Status, r.snapshot.Settings)
		waiting, err = routedBy.Apply(ctx, r.canary, split)
		// Given a spec that it cannot express, a router still takes the canary's traffic away, and then reports the spec.
		// That is all that a rollback needs.
		if split.Route == (flagger.Route{}) && errors.Is(err, r.unsupportedRoute) {
			err = nil
		}
	}
	if err != nil {
		return fmt.Errorf("writing the route: %w", err)
	}
	r.decision.RecordRouted(waiting, r.snapshot.Settings, r.clock.Now())
	return nil
}

func splitOf(status flagger.CanaryStatus, settings stages.Settings) router.Split {
	split := router.Split{
		Route:         status.Run.Route,
		Cookie:        status.SessionAffinityCookie,
		PrimaryCookie: status.PrimarySessionAffinityCookie,
		Interval:      settings.Interval,
	}
	if split.Weight == 0 {
		split.ExpiredCookie = status.PreviousSessionAffinityCookie
	}
	// The primary may be down while the canary has all its traffic, so no cookie may keep a client there.
	if split.Weight == 100 && status.Run.Outcome != "" {
		split.PrimaryCookie = ""
	}
	return split
}

// prune deletes old revisions and their config copies. It waits until the run has ended and the primary has rolled out,
// because until then one of its pods may still need an older copy.
func (r *reconciliation) prune(ctx context.Context) error {
	status, pods := &r.decision.Status, r.snapshot.Primary
	if status.Run.Stage != flagger.StageEnded || !pods.Observed || pods.Total > pods.Updated {
		return nil
	}
	inUse := []string{r.snapshot.TargetRevision, status.LastPromotedSpec, status.PreviousPromotedSpec, status.Run.Revision}
	err := r.history.Prune(ctx, historyLimit, func(name string) bool { return slices.Contains(inUse, name) })
	if err != nil || r.canary.Spec.TargetRef.Kind == "Service" {
		return err
	}
	var kept []map[string]string
	for _, item := range r.history.Items() {
		stored, _ := primary.DecodeRevision(item.Data.Raw)
		kept = append(kept, stored.Configs)
	}
	return r.copies.Prune(ctx, kept)
}
