package stages

import (
	"fmt"
	"maps"
	"time"

	"refit.dev/services/canary-analyzer/internal/gate"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/rollout"
)

// reasonStalePods is stored as a run's reason, from its start until it is confirmed, if the target has old pods that
// must be replaced first.
const reasonStalePods = "StalePods"

// retestMetricsAfter is the longest wait before metrics that could not be measured are tried again.
const retestMetricsAfter = 10 * time.Second

func (d *decider) newRun(attempt int64, stage flagger.Stage) {
	d.run = &flagger.Run{
		Name:      rollout.RunName(refit.RolloutReference{Name: d.Canary.Name, UID: d.Canary.UID}, attempt),
		Attempt:   attempt,
		Revision:  d.TargetRevision,
		StartedAt: *d.timestamp(),
		Capacity:  d.Primary.Wanted,
		Replicas:  d.Target.Wanted,
	}
	d.status.Run = d.run
	d.promotionWait = nil
	d.enter(stage)
}

// nextRun replaces the run with the next attempt, which starts from the route as it is.
func (d *decider) nextRun(stage flagger.Stage) {
	previous := d.run
	d.newRun(previous.Attempt+1, stage)
	d.run.Route = previous.Route
	d.run.RoutedAt = previous.RoutedAt
}

// recordApplied notes the target's present revision in Flagger's status fields.
func (d *decider) recordApplied() {
	d.status.LastAppliedSpec = d.TargetRevision
	d.status.TrackedConfigs = d.Configs
}

// ended is the stage between runs. It starts the next run when the target has a revision to try.
func (d *decider) ended() {
	status := d.status
	if d.awaitsWindowAfterRejection() {
		return
	}
	if d.deleted() {
		d.beginHandBack()
		return
	}
	if d.TargetRevision == "" {
		d.stall(d.TargetProblem)
		return
	}
	if d.TargetRevision == status.LastPromotedSpec {
		d.recordApplied()
		if status.Phase != flagger.Initialized {
			status.Phase = flagger.Succeeded
		}
		return
	}

	// A rejected revision gets another run only by a retry, or by a promotion of what was not undone.
	promotedByHand := d.stillRejected() && d.promotedByHand()
	if d.stillRejected() && !promotedByHand {
		return
	}
	if d.StartProblem.Reason != "" {
		d.stall(d.StartProblem)
		return
	}
	// A suspended Canary gets here at the end of an abort's rollback, and must go no further.
	if !d.spec.Suspend {
		d.start(promotedByHand)
	}
}

// start begins a run of the target's present revision. A revision that was promoted by hand is not analysed.
func (d *decider) start(promotedByHand bool) {
	status := d.status
	sameRevision := d.TargetRevision == d.run.Revision
	d.nextRun(flagger.StageConfirming)
	d.run.Passed = promotedByHand
	if !promotedByHand && !d.spec.SkipAnalysis {
		d.run.Gate = d.Canary.Annotations[refit.GateAnnotation]
	}
	// Neither a changed config nor a retry changes the target's template, so its controller would keep the old pods.
	// Those have the old config, or the crashes of the run before.
	configsChanged := !maps.Equal(status.TrackedConfigs, d.Configs)
	if d.Target.Total > 0 && d.run.Route.Weight == 0 && (configsChanged || sameRevision) {
		d.run.Reason = reasonStalePods
	}

	status.Phase = flagger.Progressing
	if len(d.spec.Analysis.Hooks(flagger.ConfirmRollout)) > 0 {
		status.Phase = flagger.Waiting
	}
	status.Iterations = 0
	status.FailedChecks = 0
	d.recordApplied()
	// The snapshot has the Gate's result for the previous run.
	d.Gate = gate.Result{}
}

// canStartNewRevision reports whether the target has a revision besides the stable one, and a run could start on it.
func (d *decider) canStartNewRevision() bool {
	isNew := d.TargetRevision != "" && d.TargetRevision != d.status.LastPromotedSpec
	return isNew && !d.deleted() && d.StartProblem.Reason == ""
}

// awaitResume also clears the timers. Otherwise a run could fail for a deadline as soon as it is resumed.
func (d *decider) awaitResume() {
	d.clearProgress()
	d.run.RefusedSince = nil
	d.reportPause()
}

// confirming waits, with no pod started, until the Gate and the metrics can be used and the confirm-rollout webhooks
// agree.
func (d *decider) confirming() {
	if d.Pause != "" {
		d.awaitResume()
		return
	}
	if d.gated() && d.Gate.State == gate.NotStarted {
		d.wait("AwaitingGate", "Waiting for Gate "+d.run.Gate+" to start.")
		return
	}
	if d.gated() && d.Gate.State == gate.CannotStart {
		d.stall(Problem{Reason: d.Gate.Reason, Message: d.Gate.Message})
		return
	}
	if !d.awaitMetricsTest() {
		return
	}
	confirmation := Call{Phase: d.status.Phase, Confirm: flagger.ConfirmRollout}
	if !d.commands.Promotes(d.run.Name) && !d.awaitConfirmation(confirmation) {
		return
	}

	d.status.Phase = flagger.Progressing
	message := fmt.Sprintf("Trying %s: %s.", d.run.Revision, d.Settings.Describe(&d.spec.Analysis))
	d.alert(refit.SeverityInfo, ReasonRunStarted, message)
	if d.run.Reason == reasonStalePods {
		d.run.Reason = ""
		d.enter(flagger.StageRecycling)
		return
	}
	d.enter(flagger.StageStarting)
}

// awaitMetricsTest has the Canary's queries tried as the run's first call, and reports whether they can be measured.
// A query that the server refuses would otherwise leave the canary with traffic until the deadline for missing data.
func (d *decider) awaitMetricsTest() bool {
	run := d.run
	if run.Calls > 0 {
		return true
	}
	if len(d.spec.Analysis.Metrics) == 0 || d.skipsAnalysis() {
		run.LastCall = ""
		return true
	}
	if d.callDue() {
		if answer, answered := d.call(Call{TestMetrics: true}); answered {
			run.LastCall = answer.Unmeasurable
			if answer.Unmeasurable == "" {
				return true
			}
			// A test that failed is not counted, so that it is made again.
			run.Calls = 0
			d.scheduleCall(min(d.Settings.Interval, retestMetricsAfter))
		}
	}
	if run.LastCall == "" {
		d.wait("TestingMetrics", "Trying the metrics' queries.")
	} else {
		d.stall(Problem{Reason: "MetricInvalid", Message: run.LastCall})
	}
	return false
}

// recycling removes the pods that the target had before this run.
func (d *decider) recycling() {
	if d.awaitTargetStopped("Recycling", "Removing canary pods from before this run") {
		d.enter(flagger.StageStarting)
	}
}

// awaitTargetStopped reports whether the target has no pods. If it has some, it records that wait. Refit does not
// manage the pods behind a Service target.
func (d *decider) awaitTargetStopped(reason, doing string) bool {
	unmanaged := !d.Target.Exists || d.spec.TargetRef.Kind == "Service"
	if unmanaged || (d.Target.Stopped && d.Target.Observed && d.Target.Total == 0) {
		return true
	}
	target := d.spec.TargetRef.Kind + " " + d.spec.TargetRef.Name
	state := fmt.Sprintf("%s still has %d.", target, d.Target.Total)
	// That count is from the target's status, which cannot be written while the injector is down.
	if d.Target.Stopped && !d.Target.Observed {
		state = target + " is scaled down, and its status has yet to show that. " +
			"If this lasts, see whether Refit's injector is down."
	}
	d.wait(reason, doing+": "+state)
	d.stallIfLate()
	return false
}

// starting waits for the canary's pods. It does not wait for the primary, so that a fix can be tried while the stable
// revision is down.
func (d *decider) starting() {
	switch {
	case !d.canaryReady(0):
		d.awaitCanary()
	case d.Pause != "":
		d.awaitResume()
	case d.run.Passed || d.skipsAnalysis():
		d.promote()
	default:
		d.enter(flagger.StageAnalysing)
		// Proxies learn of a ready pod a moment after its workload does. A webhook that calls it sooner would fail.
		if d.Settings.HasRouter {
			d.scheduleCall(d.Settings.Drain / 2)
		}
	}
}

func (d *decider) skipsAnalysis() bool { return d.spec.SkipAnalysis || d.commands.Promotes(d.run.Name) }

// gated reports whether the run needs a Gate's verdict.
func (d *decider) gated() bool { return d.run.Gate != "" && !d.skipsAnalysis() }
