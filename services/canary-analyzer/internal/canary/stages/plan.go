package stages

import (
	"cmp"
	"slices"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// fillPlan says what the cluster should look like in the stage that the run has come to.
func (d *decider) fillPlan() {
	d.planRevisions()
	d.planTarget()

	plan, run := &d.Plan, d.run
	switch run.Stage {
	case flagger.StageCopying:
		plan.Apex = Untouched
	case flagger.StageHandingBack:
		plan.Apex = ToTarget
	default:
		plan.Apex = ToPrimary
	}
	if run.Stage == flagger.StageUpdating && d.spec.AutoscalerRef == nil {
		plan.PrimaryReplicas = run.Capacity
	}
	if d.canaryMayHaveTraffic() {
		plan.HoldTarget = d.Settings.HasRouter
		// The primary's autoscaler would shrink it as traffic moves to the canary, but a rollback returns all of that
		// traffic at once.
		if run.Route != (flagger.Route{}) || run.Pending != nil {
			plan.PrimaryMinReplicas = run.Capacity
		}
	}
	promotionEnding := d.inStage(flagger.StageReturning, flagger.StageDraining, flagger.StageStopping)
	plan.RefreshScaler = promotionEnding && run.Outcome == flagger.OutcomePromoted && run.Attempt > 0
	if d.deleted() {
		d.status.Phase = flagger.Terminating
	}
}

func (d *decider) inStage(stages ...flagger.Stage) bool { return slices.Contains(stages, d.run.Stage) }

func (d *decider) canaryMayHaveTraffic() bool {
	return d.inStage(
		flagger.StageAnalysing,
		flagger.StageCovering,
		flagger.StageUpdating,
		flagger.StageReturning,
		flagger.StageDraining,
	)
}

func (d *decider) planRevisions() {
	plan, run := &d.Plan, d.run
	plan.PrimaryRevision = d.status.LastPromotedSpec
	if run.Outcome == flagger.OutcomePromoted && run.Stage != flagger.StageCovering {
		plan.PrimaryRevision = run.Revision
	}
	plan.CanaryRevision = run.Revision
	if run.Stage == flagger.StageEnded {
		plan.CanaryRevision = cmp.Or(d.TargetRevision, run.Revision)
	}
}

func (d *decider) planTarget() {
	plan, run := &d.Plan, d.run
	switch run.Stage {
	case flagger.StageRecycling, flagger.StageStopping:
		plan.Target = Stopped
	case flagger.StageStarting, flagger.StageAnalysing:
		plan.Target = Running
		plan.TargetReplicas = d.canarySize(cmp.Or(run.Pending, &run.Route).Weight)
	case flagger.StageCovering:
		plan.Target = Running
		plan.TargetReplicas = d.canarySize(100)
	case flagger.StageRestoring, flagger.StageHandingBack:
		plan.Target = Running
		plan.TargetReplicas = max(1, d.Primary.Wanted)
	default:
		plan.Target = AsIs
	}
}

// canarySize is the fewest pods that the target may have while it gets this weight.
func (d *decider) canarySize(weight int32) int32 {
	// An A/B route has the weight 100, and nothing says what share of the requests match it.
	if d.Settings.Strategy == ABTesting && d.run.Stage != flagger.StageCovering {
		weight = 0
	}
	switch {
	case d.ScalerMin > 0:
		// An autoscaler adds pods only after the load has arrived, so the step's share of the capacity comes first.
		share := (d.run.Capacity*weight + 99) / 100
		return max(share, d.ScalerMin)
	case d.Target.Wanted > 0:
		// The user has sized the target, and Refit leaves that alone.
		return 1
	default:
		return max(1, cmp.Or(d.run.Replicas, d.run.Capacity))
	}
}

// canaryReady reports whether the canary has the pods for this weight.
func (d *decider) canaryReady(weight int32) bool {
	largeEnough := !d.Target.Scales || d.Target.Wanted >= d.canarySize(weight)
	return largeEnough && d.Target.serving(d.Settings.CanaryReady)
}
