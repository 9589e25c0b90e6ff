package stages

import (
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

func (d *decider) clearTimers() {
	d.run.UnreadySince = nil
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
