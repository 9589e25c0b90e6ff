package stages

import (
	"cmp"
	"slices"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// shape fills in what the cluster should look like in the stage that the run has come to.
func (d *decider) shape() {
	plan, run := &d.Plan, d.run
	in := func(stages ...flagger.Stage) bool { return slices.Contains(stages, run.Stage) }
	plan.Apex, plan.Primary, plan.Trial = ToPrimary, d.status.LastPromotedSpec, run.Revision
	if run.Outcome == flagger.OutcomePromoted && !in(flagger.StageCovering) {
		plan.Primary = run.Revision
	}
	switch {
	case in(flagger.StageCopying):
		plan.Apex = Untouched
	case in(flagger.StageRecycling, flagger.StageStopping):
		plan.Target = Stopped
	case in(flagger.StageStarting, flagger.StageAnalysing):
		plan.Target, plan.TargetReplicas = Running, d.canarySize(cmp.Or(run.Pending, &run.Route).Weight)
	case in(flagger.StageCovering):
		plan.Target, plan.TargetReplicas = Running, d.canarySize(100)
	case in(flagger.StageUpdating) && d.spec.AutoscalerRef == nil:
		plan.PrimaryReplicas = run.Capacity
	case in(flagger.StageRestoring, flagger.StageHandingBack):
		plan.Target, plan.TargetReplicas = Running, max(1, d.Primary.Wanted)
		if in(flagger.StageHandingBack) {
			plan.Apex = ToTarget
		}
	case in(flagger.StageEnded):
		plan.Trial = cmp.Or(d.Live, run.Revision)
	}
	// The primary's autoscaler would shrink it as the traffic leaves, and all of that may come back at once.
	if in(
		flagger.StageAnalysing,
		flagger.StageCovering,
		flagger.StageUpdating,
		flagger.StageReturning,
		flagger.StageDraining,
	) {
		plan.Guard = d.Settings.Routes
		if run.Route != (flagger.Route{}) || run.Pending != nil {
			plan.Floor = run.Capacity
		}
	}
	plan.RefreshScaler = run.Outcome == flagger.OutcomePromoted && run.Attempt > 0 &&
		in(flagger.StageReturning, flagger.StageDraining, flagger.StageStopping)
	if d.deleted() {
		d.status.Phase = flagger.Terminating
	}
}

// canarySize is the least that the target needs for a share of the traffic. Once its pods run, they are left
// to whoever scales them, short of that share.
func (d *decider) canarySize(weight int32) int32 {
	if d.Settings.Strategy == ABTesting && d.run.Stage != flagger.StageCovering {
		weight = 0
	}
	share := (d.run.Capacity*weight + 99) / 100
	switch {
	case d.ScalerMin > 0:
		return max(share, d.ScalerMin)
	case d.Target.Wanted > 0:
		return 1
	default:
		return max(1, cmp.Or(d.run.Replicas, d.run.Capacity))
	}
}

// canaryReady reports whether the canary has the pods for a share of the traffic.
func (d *decider) canaryReady(weight int32) bool {
	return d.Target.serving(d.Settings.CanaryReady) && (!d.Target.Scales || d.Target.Wanted >= d.canarySize(weight))
}
