// Package harness sets up and follows one rollout for the fault tests. Packages chaos and crash inject the faults,
// and package rules checks the result.
//
// A test opens a Cluster (cluster.go), and creates a Scenario on it for a Change (scenario.go). It then calls Edit to
// start the rollout, AwaitEnd to wait for it, Judge to check the rules, and Clear to remove it.
package harness

import (
	"fmt"

	"refit.dev/shared/bus"
)

// The image tags that a rollout goes from and to. Package podsim defines what the suffixes do.
const (
	stableTag   = "1"
	GoodTag     = "2"
	CrashingTag = "2-crash"
	// FailingTag becomes ready but fails requests. A metric check rejects it, or a webhook does in a Canary that has
	// no such check.
	FailingTag = "2-broken"
	// laterTag is a good image that follows one of those.
	laterTag = "3"
)

// The kinds of workload.
const (
	Deployment  = "Deployment"
	StatefulSet = "StatefulSet"
	DaemonSet   = "DaemonSet"
)

// Change describes a rollout.
type Change struct {
	// Sidecar and App say which containers change. If both do, a node is also drained during the change.
	Sidecar, App bool
	// NewPods also adds an environment variable to the app, so that its pods have to be replaced.
	NewPods bool
	// Resized also changes the app's CPU request, and Hooked gives its InPlaceRollout an inPlaceUpdate hook.
	Resized, Hooked bool
	// Hot makes the sidecar one that is upgraded hot.
	Hot bool
	// Canary releases a Deployment through a Canary instead.
	Canary bool
	// Applied, if set, gives a Canary's app a Service of the user's own, and says how the user applies its manifests.
	Applied ApplyMethod
	// Autoscaled adds a HorizontalPodAutoscaler to those manifests.
	Autoscaled bool
	Workload   string
	Tag        string
	// Gated puts the change under a Gate. Measured adds a check to that Gate which reads Prometheus.
	Gated, Measured bool
	// Budget is how many pods the PodDisruptionBudget lets be down, and MaxUnavailable how many each rollout does.
	// With NewPods, MaxUnavailable and MaxSurge are set on the workload instead.
	Pods, MaxUnavailable, MaxSurge, Budget int32
}

// Drains reports whether a node is drained during the change.
func (c Change) Drains() bool { return c.Sidecar && c.App }

// RefitCountsBudget reports whether the PodDisruptionBudget has a maxUnavailable for a DaemonSet, which Kubernetes
// cannot apply. The number of pods decides, so that chaos runs have both kinds of budget. A drain could evict no pod.
func (c Change) RefitCountsBudget() bool {
	return c.Workload == DaemonSet && !c.Drains() && c.Pods%2 == 1
}

// Good reports whether the change should reach every pod.
func (c Change) Good() bool { return c.Tag == GoodTag || c.Tag == laterTag }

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

func (c Change) management() string {
	switch {
	case c.Autoscaled:
		return ", autoscaled, applied " + string(c.Applied)
	case c.Applied != "":
		return ", applied " + string(c.Applied)
	default:
		return ""
	}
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
		return fmt.Sprintf("Canary to :%s on a %s of %d, %s%s", c.Tag, c.Workload, c.Pods, gate, c.management())
	case c.NewPods:
		return fmt.Sprintf("app to :%s in new pods on a %s of %d, maxUnavailable %d, maxSurge %d, budget %d, %s",
			c.Tag, c.Workload, c.Pods, c.MaxUnavailable, c.MaxSurge, c.Budget, gate)
	case c.Drains():
		what += " and app, during a drain,"
	case c.App:
		what = "app"
	}
	if c.Resized {
		what = "resized " + what
	}
	if c.Hooked {
		what = "hooked " + what
	}
	return fmt.Sprintf("%s to :%s on a %s of %d, maxUnavailable %d, budget %d, %s",
		what, c.Tag, c.Workload, c.Pods, c.MaxUnavailable, c.Budget, gate)
}
