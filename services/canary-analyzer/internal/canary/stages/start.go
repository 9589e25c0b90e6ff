package stages

import (
	"fmt"
	"maps"
	"slices"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/rollout"
)

func (d *decider) newRun(attempt int64, stage flagger.Stage) {
	d.run = &flagger.Run{
		Name: rollout.RunName(refit.RolloutReference{Name: d.Canary.Name, UID: d.Canary.UID}, attempt), Attempt: attempt,
		Revision: d.Live, StartedAt: *d.stamp(), Capacity: d.Primary.Wanted, Replicas: d.Target.Wanted,
	}
	d.status.Run = d.run
	d.enter(stage)
}

func (d *decider) initialize() {
	d.newRun(0, flagger.StageCopying)
	d.status.Phase = flagger.Initializing
}

// copying waits for the first primary, even under skipAnalysis: the target goes on serving meanwhile.
func (d *decider) copying() {
	run, ready := d.run, d.PrimaryRevision == d.run.Revision && d.Primary.ready(d.Settings.PrimaryReady)
	// There is no good revision to keep yet, so a first version that does not work can be replaced.
	if run.Outcome != flagger.OutcomePromoted && !ready && d.Live != "" &&
		(d.Live != run.Revision || d.status.LastPromotedSpec != d.Live) {
		run.Revision, run.UnreadySince, run.Outcome, run.Reason, run.Message = d.Live, nil, "", "", ""
		d.status.Phase, d.status.LastAppliedSpec, d.status.LastPromotedSpec, d.status.TrackedConfigs = flagger.Initializing, d.Live, d.Live, d.Configs
	}
	switch aborted := d.commands.Abort == run.Name && d.commands.Retry != run.Name; {
	case d.deleted():
		d.Plan.Finish = true
	case aborted:
		d.failFirst("Aborted", "The initialization was aborted. The target goes on serving.")
	case ready:
		run.Outcome, run.Reason, run.Message, d.status.Phase = flagger.OutcomePromoted, "", "", flagger.Initializing
		d.enter(flagger.StageSwitching)
	case d.overdue():
		d.failFirst(
			"PrimaryNotReady",
			fmt.Sprintf(
				"The first primary was not ready within %s. The target goes on serving until it is.",
				d.Settings.Progress,
			),
		)
	default:
		d.wait("AwaitingPrimary", count("The primary", d.Primary)+".")
	}
}

func (d *decider) failFirst(reason, message string) {
	if d.run.Reason != reason {
		d.tell(refit.SeverityError, reason, message)
	}
	d.status.Phase, d.run.Reason, d.run.Message = flagger.Failed, reason, message
	d.stall(Problem{reason, message})
}

func (d *decider) switching() {
	if d.drained() {
		d.enter(flagger.StageStopping)
	}
}

// ended starts the next run when there is something to try.
func (d *decider) ended() {
	run, status := d.run, d.status
	rejected := run.Outcome == flagger.OutcomeRejected && d.Live == status.LastAppliedSpec
	switch {
	case d.deleted():
		d.enter(flagger.StageRestoring)
	case d.Live == "":
		d.stall(d.Unreadable)
	case d.Live == status.LastPromotedSpec:
		status.LastAppliedSpec, status.TrackedConfigs = d.Live, d.Configs
		if status.Phase != flagger.Initialized && status.Phase != flagger.Succeeded {
			status.Phase = flagger.Succeeded
		}
	case rejected && d.commands.Retry != run.Name && (d.commands.Promote != run.Name || d.commands.Abort == run.Name || run.Reason == flagger.ReasonUndone):
	case d.Unstartable.Reason != "":
		d.stall(d.Unstartable)
	// Only an abort gets a suspended Canary this far.
	case d.spec.Suspend:
	default:
		d.start(rejected && d.commands.Retry != run.Name)
	}
}

// start freezes the live revision. One that the user has promoted by hand is not analysed.
func (d *decider) start(promoted bool) {
	before, status := d.run, d.status
	d.newRun(before.Attempt+1, flagger.StageConfirming)
	d.run.Route, d.run.RoutedAt, d.run.Passed = before.Route, before.RoutedAt, promoted
	if !promoted && !d.spec.SkipAnalysis {
		d.run.Gate = d.Canary.Annotations[refit.GateAnnotation]
	}
	// Pods read their configs only when they start, so those that are left from before have to go.
	if d.Target.Total > 0 && d.run.Route.Weight == 0 &&
		(!maps.Equal(status.TrackedConfigs, d.Configs) || d.Live == before.Revision) {
		d.run.Reason = recycle
	}
	status.Phase, status.Iterations, status.FailedChecks = flagger.Progressing, 0, 0
	status.LastAppliedSpec, status.TrackedConfigs = d.Live, d.Configs
	if len(d.spec.Analysis.Hooks(flagger.ConfirmRollout)) > 0 {
		status.Phase = flagger.Waiting
	}
	d.Gate = refit.GateRunStatus{}
}

// noteCapacity follows the primary's size until the canary is ready for traffic. A run can wait for hours
// before that, while an autoscaler changes what the whole load needs.
func (d *decider) noteCapacity() {
	early := slices.Contains(
		[]flagger.Stage{flagger.StageConfirming, flagger.StageRecycling, flagger.StageStarting},
		d.run.Stage,
	)
	if early && d.run.Route.Weight == 0 && d.Primary.Exists {
		d.run.Capacity = d.Primary.Wanted
	}
}

// recycle is a run's reason until its first pods are started.
const recycle = "StalePods"

// halted stops the clocks too, or a run could fail for a deadline the moment it may go on.
func (d *decider) halted() {
	d.run.UnreadySince, d.run.RefusedSince = nil, nil
	d.wait("Paused", d.Halt)
}

func (d *decider) confirming() {
	if d.Halt != "" {
		d.halted()
		return
	}
	if d.gated() && d.Gate.Gate == nil {
		d.wait("AwaitingGate", "Waiting for the Gate to start.")
		if d.Gate.Verdict != nil {
			d.stall(Problem{d.Gate.Verdict.Reason, d.Gate.Verdict.Message})
		}
		return
	}
	if !d.byHand() && !d.confirmed(Call{Phase: d.status.Phase, Confirm: flagger.ConfirmRollout}) {
		return
	}
	d.status.Phase = flagger.Progressing
	d.tell(
		refit.SeverityInfo,
		"RunStarted",
		fmt.Sprintf("Trying %s: %s.", d.run.Revision, d.Settings.Describe(&d.spec.Analysis)),
	)
	if d.run.Reason == recycle {
		d.run.Reason = ""
		d.enter(flagger.StageRecycling)
	} else {
		d.enter(flagger.StageStarting)
	}
}

func (d *decider) recycling() {
	d.wait("Recycling", "Removing canary pods from before this run.")
	if d.stopped() {
		d.enter(flagger.StageStarting)
	}
}

func (d *decider) stopped() bool {
	return !d.Target.Exists || (d.Target.Stopped && d.Target.Observed && d.Target.Total == 0) ||
		d.spec.TargetRef.Kind == "Service"
}

// starting does not wait for the primary, so that a fix can be tried while the stable version is down.
func (d *decider) starting() {
	switch {
	case !d.canaryReady(0):
		d.awaitCanary()
	case d.Halt != "":
		d.halted()
	case d.run.Passed || d.skips():
		d.promote()
	default:
		d.enter(flagger.StageAnalysing)
		// A proxy hears of a ready pod a moment after its workload does.
		if d.Settings.Routes {
			d.callIn(d.Settings.Drain / 2)
		}
	}
}

func (d *decider) byHand() bool { return d.commands.Promote == d.run.Name }

func (d *decider) skips() bool { return d.spec.SkipAnalysis || d.byHand() }

func (d *decider) gated() bool { return d.run.Gate != "" && !d.skips() }
