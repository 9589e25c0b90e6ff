package stages

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// Adopt returns the status of a Canary that has a primary and no run, as one that Flagger initialized does.
// stable is the revision that the primary was found to have, and route what the router does. The hashes in
// its status are another program's, and are not looked at.
func Adopt(snapshot Snapshot, stable string, route flagger.Route) flagger.CanaryStatus {
	d := &decider{Snapshot: snapshot}
	d.Status = *snapshot.Canary.Status.DeepCopy()
	d.status = &d.Status
	d.newRun(0, flagger.StageEnded)
	run, status := d.run, d.status
	run.Revision, run.Outcome, run.Route, run.RoutedAt = stable, flagger.OutcomePromoted, route, new(
		metav1.NewMicroTime(d.Now),
	)
	status.LastAppliedSpec, status.LastPromotedSpec, status.CanaryWeight = stable, stable, route.Weight
	switch status.Phase {
	case flagger.Initialized, flagger.Succeeded:
	case flagger.Failed:
		run.Revision, run.Outcome, status.LastAppliedSpec = d.Live, flagger.OutcomeRejected, d.Live
		run.Reason, run.Message = "Adopted", "It had failed before Refit took over."
	case flagger.Promoting, flagger.Finalising:
		run.Stage = flagger.StageUpdating
	case flagger.Waiting, flagger.Progressing, flagger.WaitingPromotion:
		run.Outcome, run.Stage = flagger.OutcomeSuperseded, flagger.StageReturning
	default:
		status.Phase, run.Stage, run.RoutedAt = flagger.Initializing, flagger.StageCopying, nil
	}
	if run.Stage == flagger.StageEnded && route != (flagger.Route{}) {
		run.Stage = flagger.StageReturning
	}
	return d.Status
}
