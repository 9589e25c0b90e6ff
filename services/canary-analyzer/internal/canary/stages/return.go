package stages

import (
	"fmt"
	"slices"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// returning moves the traffic to the primary, but never more than its ready pods had before.
func (d *decider) returning() {
	run := d.run
	if run.Route == (flagger.Route{}) {
		if d.routed() && d.primaryRestored() {
			d.enter(flagger.StageDraining)
		}
		return
	}
	// Putting back a primary that is recreated takes all its pods, whatever it has now.
	if d.Recreates && !d.primaryRestored() {
		return
	}
	least := d.leastWeight()
	step := d.spec.Analysis.StepWeightPromotion
	if step > 0 && run.Outcome == flagger.OutcomePromoted && d.Settings.Strategy != ABTesting {
		d.wait("Returning", "Moving the traffic to the primary in steps.")
		if !d.routed() || !d.due() {
			return
		}
		least = max(least, run.Route.Weight-step)
		d.callIn(d.Settings.Interval)
	}
	if least < run.Route.Weight || run.Route.Mirror {
		d.route(flagger.Route{Weight: min(least, run.Route.Weight)})
		d.routed()
		return
	}
	d.wait(
		"AwaitingPrimary",
		fmt.Sprintf("The canary keeps %d%% of the traffic, since %s.", run.Route.Weight, count("the primary", d.Primary)),
	)
	if d.Primary.Available > 0 || !d.overdue() {
		return
	}
	// The canary is all that serves. A newer revision is tried in its place, or nothing could mend this.
	d.Stalled = true
	if !slices.Contains([]string{"", run.Revision, d.status.LastPromotedSpec}, d.Live) && !d.deleted() &&
		d.Unstartable.Reason == "" {
		d.start(false)
	}
}

// spareDeadCanary takes the traffic from a canary with no pods, in any stage, since it loses every request.
// A step that was being watched is taken again when it has some.
func (d *decider) spareDeadCanary() {
	run := d.run
	if run.Route.Weight == 0 || d.Target.Available > 0 || d.Primary.Available == 0 {
		return
	}
	if run.Stage == flagger.StageAnalysing && run.Pending == nil {
		run.Pending = new(run.Route)
	}
	d.route(flagger.Route{})
}

// leastWeight is what the canary has to keep for want of primary pods.
func (d *decider) leastWeight() int32 {
	capacity := d.Primary.Wanted
	if d.Primary.Scales {
		capacity = d.run.Capacity
	}
	enough, available := needed(capacity, d.Settings.PrimaryReady), d.Primary.Available
	switch {
	case available >= enough, available > 0 && (d.Target.Available == 0 || d.overdue()):
		return 0
	case d.Settings.Strategy == ABTesting:
		return 100
	default:
		return 100 - 100*available/enough
	}
}

// primaryRestored waits for a primary that has been given a revision which did not become the stable one.
func (d *decider) primaryRestored() bool {
	if d.run.Outcome == flagger.OutcomePromoted || !d.Target.Exists {
		return true
	}
	rolling := d.PrimaryRevision != d.status.LastPromotedSpec || !d.Primary.Observed || d.Primary.Total > d.Primary.Updated
	if rolling && !d.overdue() {
		d.wait("AwaitingPrimary", "The primary is going back to "+d.status.LastPromotedSpec+".")
		return false
	}
	return true
}

func (d *decider) draining() {
	run := d.run
	if run.Outcome == flagger.OutcomePromoted {
		d.status.Phase = flagger.Finalising
	}
	switch {
	case d.Settings.Routes && !d.drained():
	// The next run takes over the pods, if one is about to start.
	case run.Outcome == flagger.OutcomeSuperseded && !d.spec.Suspend && !slices.Contains([]string{"", d.status.LastPromotedSpec}, d.Live) && !d.deleted() && d.Unstartable.Reason == "":
		d.enter(flagger.StageEnded)
	default:
		d.enter(flagger.StageStopping)
	}
}

func (d *decider) stopping() {
	run, status := d.run, d.status
	d.wait("Stopping", "Removing the canary's pods.")
	if !d.stopped() {
		return
	}
	switch {
	case run.Outcome != flagger.OutcomePromoted:
	case run.Attempt == 0 && status.Phase == flagger.Initializing:
		status.Phase = flagger.Initialized
		d.tell(refit.SeverityInfo, "Initialized", fmt.Sprintf("The primary serves %s.", run.Revision))
		d.enter(flagger.StageEnded)
		return
	default:
		if status.LastPromotedSpec != run.Revision {
			status.PreviousPromotedSpec = status.LastPromotedSpec
		}
		status.Phase, status.LastPromotedSpec, status.Iterations = flagger.Succeeded, run.Revision, 0
		d.tell(refit.SeverityInfo, "Promoted", fmt.Sprintf("Promoted %s. %s", run.Revision, run.Message))
	}
	d.enter(flagger.StageClosing)
}

func (d *decider) closing() {
	if d.run.Outcome != flagger.OutcomeSuperseded && len(d.spec.Analysis.Hooks(flagger.PostRollout)) > 0 {
		phase := map[flagger.Outcome]flagger.Phase{flagger.OutcomePromoted: flagger.Succeeded, flagger.OutcomeRejected: flagger.Failed}[d.run.Outcome]
		answer, answered := d.ask(Call{Phase: phase, Hooks: flagger.PostRollout})
		if !answered {
			return
		}
		if answer.Failure != "" {
			d.Events = append(d.Events, Event{Reason: "PostRolloutFailed", Message: answer.Failure, Warning: true})
		}
	}
	d.enter(flagger.StageEnded)
}
