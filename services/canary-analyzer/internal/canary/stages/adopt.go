package stages

import flagger "refit.dev/shared/api/flagger/v1beta1"

// Adopt returns the first status for a Canary that already has a primary, as one that Flagger has run does.
// stable is the revision that the primary was found to have, and route is what the router does now.
//
// Only the phase of the old status is read. Its hashes are Flagger's, and comparing them with Refit's would start a
// run for a target that has not changed.
func Adopt(snapshot Snapshot, stable string, route flagger.Route) flagger.CanaryStatus {
	d := newDecider(snapshot)
	d.newRun(0, flagger.StageEnded)

	run, status := d.run, d.status
	run.Revision = stable
	run.Outcome = flagger.OutcomePromoted
	run.Route = route
	run.RoutedAt = d.timestamp()
	status.LastAppliedSpec = stable
	status.LastPromotedSpec = stable
	status.CanaryWeight = route.Weight

	switch status.Phase {
	case flagger.Initialized, flagger.Succeeded:
		run.Stage = flagger.StageEnded
	case flagger.Failed:
		run.Revision = d.TargetRevision
		status.LastAppliedSpec = d.TargetRevision
		d.setOutcome(flagger.OutcomeRejected, "Adopted", "It had failed before Refit took over.")
	case flagger.Promoting, flagger.Finalising:
		run.Stage = flagger.StageUpdating
	case flagger.Waiting, flagger.Progressing, flagger.WaitingPromotion:
		// Flagger's analysis cannot be continued. The traffic returns to the primary, and a new run starts.
		run.Outcome = flagger.OutcomeSuperseded
		run.Stage = flagger.StageReturning
	default:
		status.Phase = flagger.Initializing
		run.Stage = flagger.StageCopying
		run.RoutedAt = nil
	}
	if run.Stage == flagger.StageEnded && route != (flagger.Route{}) {
		run.Stage = flagger.StageReturning
	}
	return d.Status
}
