package podsim

import "time"

// Process is a container that is running.
type Process struct {
	// ID is new for each run of the container called Name.
	Name, ID string
	// Fault is the ending of the image's tag, such as SuffixFlaky. It is empty for a healthy image.
	Fault string
	// ReadyAt is when it passes its readiness probe. Zero is never.
	ReadyAt time.Time
}

// Running lists the pod's running containers, in no order.
func (s State) Running() []Process {
	var running []Process
	for name, c := range s.containers {
		if run := c.current; run.running() {
			running = append(running, Process{Name: name, ID: run.id, Fault: run.image.fault(), ReadyAt: run.readyAt})
		}
	}
	return running
}

// Address is the pod's IP address.
func (s State) Address() string { return s.podIP }
