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
	d.planSizes()

	plan, run := &d.Plan, d.run
	switch run.Stage {
	case flagger.StageCopying:
		plan.Apex = Untouched
	case flagger.StageHandingBack:
		plan.Apex = ToTarget
	default:
		plan.Apex = ToPrimary
	}
	plan.LeaveServices = d.awaitsUsers(d.ApexOwnership, &d.status.UsersService) && plan.Apex == ToPrimary
	plan.LeaveRoute = d.awaitsUsers(d.RouteOwnership, &d.status.UsersRoute) && plan.Apex == ToPrimary
	plan.HoldTarget = d.canaryMayHaveTraffic() && d.Settings.HasRouter
	plan.Release = d.release()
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
	if d.inStage(flagger.StageEnded, flagger.StageRestoring, flagger.StageHandingBack) {
		plan.CanaryRevision = cmp.Or(d.TargetRevision, run.Revision)
	}
}

func (d *decider) planTarget() {
	plan, run := &d.Plan, d.run
	switch run.Stage {
	case flagger.StageRecycling, flagger.StageStopping, flagger.StageEnded:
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
