package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"refit.dev/services/canary-analyzer/internal/canary/derived"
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
	plan, status := r.decision.Plan, &r.decision.Status
	switch plan.Action {
	case stages.OnlyReport:
		return errors.Join(r.workloads.Report(ctx, plan.Release), r.prune(ctx))
	case stages.DoNothing:
		return r.prune(ctx)
	case stages.Finalize, stages.FinalizeAndOrphan:
		return nil
	}

	// No pod of the first primary may start without its NetworkPolicies. Later, a run does not wait for a copy.
	copiesErr := r.applyCopies(ctx)
	if copiesErr != nil && plan.Apex == stages.Untouched {
		return copiesErr
	}
	primaryErr := r.workloads.ApplyPrimary(ctx, plan, r.storedRevision, r.serviceChoices)
	copiesErr = errors.Join(copiesErr, r.autoscalers.ApplyPrimary(ctx, plan))
	// The target keeps its pods until the first primary has every copy.
	if status.Run.Stage == flagger.StageSwitching {
		primaryErr = cmp.Or(primaryErr, copiesErr)
	}
	if r.services.WaitsForRelease() {
		r.requeueIn(recheckEvery)
	}
	// Taking traffic from the canary must not wait for anything else that has gone wrong.
	if primaryErr != nil && status.Run.Stage != flagger.StageReturning {
		return primaryErr
	}

	routeErr := r.applyRoute(ctx)
	targetErr := errors.Join(r.autoscalers.ApplyTarget(ctx, plan.Target), r.workloads.ApplyTarget(ctx, plan))
	if err := errors.Join(primaryErr, targetErr, routeErr, copiesErr); err != nil {
		return err
	}
	return r.prune(ctx)
}

// applyCopies keeps the primary's copies of the objects that select the target.
func (r *reconciliation) applyCopies(ctx context.Context) error {
	if r.findings == nil {
		return nil
	}
	return derived.Keeper{Writer: r.writer, Canary: r.canary}.Sync(ctx, r.selectingObjects, r.findings.Copies)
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
	if r.decision.Plan.LeaveRoute {
		// A route that does not exist gives the canary no traffic.
		if r.decision.Status.Run.Route == (flagger.Route{}) {
			r.decision.RecordRouted("", r.snapshot.Settings, r.clock.Now())
		}
		return nil
	}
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
	if waiting == "" && r.decision.Plan.Apex == stages.ToPrimary && r.unsupportedRoute == nil {
		return r.recordRouting(ctx)
	}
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

// prune deletes old revisions and their config copies. The copies wait until the primary has rolled out, because until
// then one of its pods may still need an older one.
func (r *reconciliation) prune(ctx context.Context) error {
	status, pods := &r.decision.Status, r.snapshot.Primary
	inUse := []string{
		r.snapshot.TargetRevision,
		r.snapshot.PrimaryRevision,
		status.LastPromotedSpec,
		status.PreviousPromotedSpec,
		ptr.Deref(status.Run, flagger.Run{}).Revision,
	}
	err := r.history.Prune(ctx, historyLimit, func(name string) bool { return slices.Contains(inUse, name) })
	rolledOut := r.snapshot.PrimaryRevision == status.LastPromotedSpec && pods.Observed && pods.Total <= pods.Updated
	if err != nil || !rolledOut || r.canary.Spec.TargetRef.Kind == "Service" {
		return err
	}
	var kept []map[string]string
	for _, item := range r.history.Items() {
		stored, _ := primary.DecodeRevision(item.Data.Raw)
		kept = append(kept, stored.Configs)
	}
	return r.copies.Prune(ctx, kept)
}

// copyConfigs copies the target's configs if its revision is the run's or the stable one. That comes before the run is
// stored: the configs may have changed again by the promotion, and the primary has to get those that were analysed.
func (r *reconciliation) copyConfigs(ctx context.Context, status flagger.CanaryStatus) error {
	latest := r.snapshot.TargetRevision
	if status.Run == nil || (latest != status.Run.Revision && latest != status.LastPromotedSpec) {
		return nil
	}
	return r.copies.Ensure(ctx, r.snapshot.Configs)
}
