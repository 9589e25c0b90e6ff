package stages

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Every timer is a time in the run's status, so that a restart of the analyzer neither shortens nor lengthens a wait.

// timestamp is the present time as the API server will store it.
func (d *decider) timestamp() *metav1.MicroTime {
	return new(metav1.NewMicroTime(d.Now.Truncate(time.Microsecond)))
}

// wakeAt asks for a reconcile at a time, if that is still to come.
func (d *decider) wakeAt(at time.Time) {
	if at.After(d.Now) && (d.WakeAt.IsZero() || at.Before(d.WakeAt)) {
		d.WakeAt = at
	}
}

// reached reports whether a time has come. If it has not, it asks for a reconcile then.
func (d *decider) reached(at time.Time) bool {
	d.wakeAt(at)
	return !at.After(d.Now)
}

// timerExpired starts a timer unless it is running, and reports whether it has run for limit.
func (d *decider) timerExpired(startedAt **metav1.MicroTime, limit time.Duration) bool {
	if *startedAt == nil {
		*startedAt = d.timestamp()
	}
	return d.reached((*startedAt).Add(limit))
}

// progressDeadlinePassed starts the timer for progressDeadlineSeconds unless it is running, and reports whether it has
// expired. Call it only while the stage is waiting for something.
func (d *decider) progressDeadlinePassed() bool {
	return d.timerExpired(&d.run.UnreadySince, d.Settings.ProgressDeadline)
}

// stuck reports whether pods that the stage waits for have made no progress within the deadline. That is the Canary's,
// or their Deployment's own if that is shorter. A pod that comes and goes is no progress, so only a new best counts.
func (d *decider) stuck(pods Pods) bool {
	run := d.run
	if progress := pods.progress(); pods.Observed && (run.Progress == nil || progress > *run.Progress) {
		run.Progress = &progress
		run.UnreadySince = nil
	}
	deadline := d.Settings.ProgressDeadline
	return d.timerExpired(&run.UnreadySince, min(deadline, cmp.Or(pods.Deadline, deadline)))
}

// primaryStuck is stuck for a primary that should have this revision. Until it has, its counts are of another.
func (d *decider) primaryStuck(revision string) bool {
	pods := d.Primary
	pods.Observed = pods.Observed && d.PrimaryRevision == revision
	return d.stuck(pods)
}

// stallIfLate reports that a person has to look at a wait which has outlasted the progress deadline. It is for the
// waits that cannot be given up, such as those of a rollback.
func (d *decider) stallIfLate() {
	if d.progressDeadlinePassed() {
		d.Stalled = true
	}
}

func (d *decider) clearProgress() {
	d.run.UnreadySince = nil
	d.run.Progress = nil
}

func (d *decider) clearTimers() {
	d.clearProgress()
	d.run.NoDataSince = nil
	d.run.RefusedSince = nil
}

// callDue reports whether it is time for the next round of webhooks and metrics.
func (d *decider) callDue() bool { return d.run.NextCallAt == nil || d.reached(d.run.NextCallAt.Time) }

// scheduleCall sets the time of the next round.
func (d *decider) scheduleCall(wait time.Duration) {
	d.run.NextCallAt = new(metav1.NewMicroTime(d.timestamp().Add(wait)))
	d.wakeAt(d.run.NextCallAt.Time)
}
