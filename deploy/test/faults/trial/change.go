// Package trial plays one rollout in a namespace of its own, under the eyes of package rules. Packages chaos
// and crash supply what goes wrong meanwhile.
package trial

import (
	"fmt"

	"refit.dev/shared/bus"
)

// The tags that a rollout goes from and to. Simulated nodes know what the suffixes mean.
const (
	stableTag   = "1"
	GoodTag     = "2"
	CrashingTag = "2-crash"
	// FailingTag is ready. Its metrics give it away, or for a Canary without those, a webhook.
	FailingTag = "2-broken"
)

// The kinds of workload.
const (
	Deployment  = "Deployment"
	StatefulSet = "StatefulSet"
	DaemonSet   = "DaemonSet"
)

// Change describes a rollout.
type Change struct {
	// Sidecar and App say which containers change. If both do, a node is drained meanwhile.
	Sidecar, App bool
	// NewPods gives the app a variable with its image, which no running pod can take.
	NewPods bool
	// Hot makes the sidecar one that is upgraded hot.
	Hot bool
	// Canary releases a Deployment through a Canary instead.
	Canary   bool
	Workload string
	Tag      string
	// Gated puts the change under a Gate, and Measured gives that a check that needs Prometheus.
	Gated, Measured bool
	// Budget is how many pods the PodDisruptionBudget can spare, and MaxUnavailable each rollout.
	// With NewPods, MaxUnavailable and MaxSurge are the workload's own.
	Pods, MaxUnavailable, MaxSurge, Budget int32
}

// Drains reports whether a node is drained during the change.
func (c Change) Drains() bool { return c.Sidecar && c.App }

// Leaders lists the services whose leaders have work to do.
func (c Change) Leaders() (services []bus.Service) {
	if c.Sidecar {
		services = append(services, bus.SidecarUpgrader)
	}
	if c.App {
		services = append(services, bus.InPlaceUpdater)
	}
	if c.Gated || c.Canary {
		services = append(services, bus.CanaryAnalyzer)
	}
	return services
}

func (c Change) String() string {
	what, gate := "sidecar", "no Gate"
	if c.Hot {
		what = "hot sidecar"
	}
	if c.Measured {
		gate = "Gate with metrics"
	} else if c.Gated {
		gate = "Gate"
	}
	switch {
	case c.Canary:
		return fmt.Sprintf("Canary to :%s on a %s of %d, %s", c.Tag, c.Workload, c.Pods, gate)
	case c.NewPods:
		return fmt.Sprintf("app to :%s in new pods on a %s of %d, maxUnavailable %d, maxSurge %d, budget %d, %s",
			c.Tag, c.Workload, c.Pods, c.MaxUnavailable, c.MaxSurge, c.Budget, gate)
	case c.Drains():
		what += " and app, during a drain,"
	case c.App:
		what = "app"
	}
	return fmt.Sprintf(
		"%s to :%s on a %s of %d, maxUnavailable %d, budget %d, %s",
		what,
		c.Tag,
		c.Workload,
		c.Pods,
		c.MaxUnavailable,
		c.Budget,
		gate,
	)
}
