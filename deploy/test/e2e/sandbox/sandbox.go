// Package sandbox runs a program again inside namespaces of its own, where a kubelet can take over
// what looks like a whole machine without touching the real one. It needs Linux and root.
//
// One binary plays three parts. On the host, it calls Run and waits. As the first process of the
// new PID namespace, it calls Init, which furnishes the sandbox and adopts orphans. Inside, it does
// the work. When that ends, or the host's process does, the kernel kills every process in the
// namespace and discards its mounts and its network.
//
// A container can be the sandbox instead. Its first process calls InitContainer.
package sandbox

import "os"

const (
	// Address is the sandbox's own IP address. No route leads out of its network.
	Address = "10.200.0.1"
	// StateDir is in memory and vanishes with the sandbox.
	StateDir = "/run/refit"

	stageVariable  = "REFIT_SANDBOX_STAGE"
	cgroupVariable = "REFIT_SANDBOX_CGROUP"
)

// Stage is the part that a process plays.
type Stage string

// The stages.
const (
	OnHost Stage = ""
	AsInit Stage = "init"
	Inside Stage = "inside"
)

// CurrentStage is the part that this process plays.
func CurrentStage() Stage { return Stage(os.Getenv(stageVariable)) }

func (s Stage) variable() string { return stageVariable + "=" + string(s) }
