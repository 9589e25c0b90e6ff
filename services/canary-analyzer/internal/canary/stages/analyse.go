package stages

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// maxSteps keeps status small through a long run.
const maxSteps = 100

func (d *decider) analysing() {
	run := d.run
	if d.Halt != "" {
		run.Pending = nil
	}
	if run.Pending != nil && !d.skips() {
		d.takeStep()
		return
	}
	switch {
	case !d.canaryReady(run.Route.Weight):
		d.awaitCanary()
	case d.Halt != "" && (len(run.Steps) == 0 || d.skips()):
		d.halted()
	case d.skips():
		d.promote()
	case !d.routed():
		if d.overdue() {
			d.reject("RouteNotAccepted", fmt.Sprintf("The route did not take the new weight within %s.", d.Settings.Progress))
		}
	case run.Passed && run.LastCall == "" && d.Halt == "" && (!d.gated() || d.Gate.Phase == refit.RunPromoted):
		run.UnreadySince = nil
		if d.confirmed(Call{Phase: flagger.Progressing, Rollback: true, Confirm: flagger.ConfirmPromotion}) {
			d.promote()
		}
	default:
		run.UnreadySince = nil
		d.check()
	}
}

// awaitCanary goes on asking the rollback hooks, which must work whatever state the pods are in.
func (d *decider) awaitCanary() {
	d.wait("AwaitingCanary", count("The canary", d.Target)+".")
	if d.Target.Stuck || d.overdue() {
		d.reject("CanaryNotReady", fmt.Sprintf("The canary's pods were not ready in time. %s.", count("It", d.Target)))
	} else if len(d.spec.Analysis.Hooks(flagger.Rollback)) > 0 && d.due() {
		if answer, answered := d.ask(Call{Phase: d.status.Phase, Rollback: true}); answered && !d.rolledBack(answer) {
			d.callIn(d.Settings.Interval)
		}
	}
}

// takeStep changes the route once the canary has the pods for it, and its template is being held.
func (d *decider) takeStep() {
	run, next := d.run, *d.run.Pending
	switch {
	case !d.canaryReady(next.Weight):
		d.awaitCanary()
		return
	case d.Settings.Routes && !d.Guarded:
		d.wait("AwaitingRoute", "Getting the target ready for traffic.")
		return
	}
	number := int32(1)
	if len(run.Steps) > 0 {
		number += run.Steps[len(run.Steps)-1].Number
	}
	run.Steps = append(
		run.Steps[max(0, len(run.Steps)+1-maxSteps):],
		flagger.Step{Number: number, At: metav1.NewTime(d.Now), Route: next},
	)
	run.Pending, run.UnreadySince = nil, nil
	if next != run.Route {
		d.tell("", "Advanced", fmt.Sprintf("Step %d: %s.", number, d.share(next)))
	}
	d.route(next)
	d.callIn(d.Settings.Interval)
	d.watching()
}

func (d *decider) share(route flagger.Route) string {
	switch {
	case route.Mirror:
		return "the canary gets copies of requests"
	case d.Settings.Strategy == ABTesting:
		return "the canary gets the requests that match"
	default:
		return fmt.Sprintf("the canary gets %d%% of the traffic", route.Weight)
	}
}

func (d *decider) watching() {
	switch run := d.run; {
	case d.Halt != "":
		d.wait("Paused", d.Halt)
	case run.LastCall != "" && run.RefusedSince != nil:
		d.wait("AwaitingConfirmation", run.LastCall)
	case run.LastCall != "":
		d.wait("Holding", run.LastCall)
	case run.Passed && d.Gate.Verdict != nil:
		d.wait("AwaitingGate", "The Canary's steps are over. Gate: "+d.Gate.Verdict.Message)
		d.Stalled = d.Gate.Verdict.Reason == refit.ReasonInconclusive
	case len(run.Steps) == 0:
		d.wait("Analysing", "Getting ready for the first step.")
	default:
		d.wait("Analysing", fmt.Sprintf("Step %d: %s.", run.Steps[len(run.Steps)-1].Number, d.share(run.Route)))
	}
	if since := d.run.NoDataSince; since != nil && d.run.LastCall != "" && d.passed(since.Add(d.Settings.Deadline)) {
		d.Stalled = true
	}
}

// check judges the step that has been watched, or runs the pre-rollout hooks before the first.
func (d *decider) check() {
	run, analysis, first := d.run, &d.spec.Analysis, len(d.run.Steps) == 0
	d.watching()
	if !d.due() {
		return
	}
	checks := d.status.Iterations
	call := Call{Phase: flagger.Progressing, Rollback: true, Hooks: flagger.PreRollout}
	if !first {
		call.Hooks, call.Metrics, checks = flagger.Rollout, true, min(checks+1, d.Settings.Iterations)
	}
	next, more := d.Settings.nextRoute(analysis, run, checks)
	if d.Settings.Strategy == Weighted && !next.Mirror && !run.Passed && !d.approved() && d.Halt == "" {
		call.Confirm = flagger.ConfirmTrafficIncrease
	}
	answer, answered := d.ask(call)
	if !answered || !d.passes(answer) {
		return
	}
	if d.Halt != "" {
		run.LastCall, run.RefusedSince = "", nil
		return
	}
	if d.Settings.Strategy != Weighted {
		d.status.Iterations = checks
	}
	if run.LastCall, run.Passed = "", !more; more {
		run.Pending, d.status.Phase = &next, flagger.Progressing
	}
	// No interval is spent on what needs no analysis.
	d.analysing()
	if run.Stage == flagger.StageAnalysing && d.Plan.Call == nil && run.Pending == nil {
		d.watching()
	}
}

// passes applies an answer, and reports whether it lets the run go on.
func (d *decider) passes(answer Answer) bool {
	run := d.run
	d.callIn(d.Settings.Interval)
	if answer.Readings != nil {
		run.Readings = answer.Readings
	}
	if answer.NoData == "" {
		run.NoDataSince = nil
	}
	switch {
	case d.rolledBack(answer):
	case answer.Failure != "":
		d.status.FailedChecks++
		if d.status.FailedChecks >= d.Settings.Threshold {
			d.reject(
				"ThresholdReached",
				fmt.Sprintf("%s That is failed check %d of %d.", answer.Failure, d.status.FailedChecks, d.Settings.Threshold),
			)
			break
		}
		run.LastCall = fmt.Sprintf(
			"%s That is failed check %d of %d.",
			answer.Failure,
			d.status.FailedChecks,
			d.Settings.Threshold,
		)
		d.Events = append(d.Events, Event{Reason: "CheckFailed", Message: run.LastCall, Warning: true})
		d.watching()
	case answer.NoData != "" && !d.proceedsWithoutData(answer.NoData):
	default:
		return d.accepts(answer)
	}
	return false
}

func (d *decider) proceedsWithoutData(cause string) bool {
	late := d.outlasted(&d.run.NoDataSince, d.Settings.Deadline)
	switch {
	case late && d.Settings.OnInconclusive == refit.InconclusiveProceed:
		return true
	case late && d.Settings.OnInconclusive == refit.InconclusiveRollBack:
		d.reject(refit.ReasonInconclusive, fmt.Sprintf("%s That did not change within %s.", cause, d.Settings.Deadline))
	default:
		if d.run.LastCall != cause {
			d.Events = append(d.Events, Event{Reason: "NoData", Message: cause, Warning: true})
		}
		d.run.LastCall = cause
		d.watching()
	}
	return false
}

func (d *decider) rolledBack(answer Answer) bool {
	if answer.RollBack != "" {
		d.reject("RollbackHook", answer.RollBack)
	}
	return answer.RollBack != ""
}
