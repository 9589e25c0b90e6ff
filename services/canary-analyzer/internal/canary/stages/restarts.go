package stages

import (
	"fmt"
	"time"

	"refit.dev/shared/podhealth"
)

// A pod whose container exits soon after each start is ready nearly all the time, so its workload's status does not
// show the fault. This file looks at the exits themselves.

// longestEarlyExit is how long a container may have run for its exit to make the run wait. A container that lasted
// longer would take too long to show whether it exits again.
const longestEarlyExit = 5 * time.Minute

// rejectIfCrashing rejects the run if one of the canary's containers has exited repeatedly, and reports whether it did.
// A run with a Gate leaves that to the Gate, which also considers whether the primary's pods exit as often.
func (d *decider) rejectIfCrashing() bool {
	if d.gated() || d.skipsAnalysis() {
		return false
	}
	for _, exit := range d.CanaryExits {
		if exit.Count >= podhealth.CrashLoopExits {
			const format = "The canary keeps crashing. In pod %s, %s. It has exited %d times."
			d.reject("PodsCrashing", fmt.Sprintf(format, exit.Pod, exit.Description, exit.Count))
			return true
		}
	}
	return false
}

// recentExit says why the run may not advance after a container's first exit, or returns "". One exit may be bad luck,
// so the run waits until that container has stayed up for twice as long as it did the first time.
func (d *decider) recentExit() string {
	for _, exit := range d.CanaryExits {
		firstAndEarly := exit.Count < podhealth.CrashLoopExits && exit.RanFor <= longestEarlyExit
		if firstAndEarly && !d.reached(exit.RestartedAt.Add(2*exit.RanFor)) {
			const format = "In pod %s, %s after %s. Waiting to see whether it exits again."
			return fmt.Sprintf(format, exit.Pod, exit.Description, exit.RanFor)
		}
	}
	return ""
}
