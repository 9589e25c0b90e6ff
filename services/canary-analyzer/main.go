// Canary-analyzer judges every rollout at its Gate, and runs Canaries.
package main

import (
	"context"
	"os"

	"refit.dev/services/canary-analyzer/internal/canary/controller"
	"refit.dev/services/canary-analyzer/internal/gate/defaultgate"
	"refit.dev/services/canary-analyzer/internal/gate/gaterun"
	"refit.dev/services/canary-analyzer/internal/metrics/measure"
	"refit.dev/services/canary-analyzer/internal/notify"
	"refit.dev/services/canary-analyzer/internal/reference"
	"refit.dev/shared/bus"
	"refit.dev/shared/service"
)

// version is set by the linker.
var version = "dev"

// gatedBacklog is how many reports of Canaries may wait for the judge. One that does not fit is sent again.
const gatedBacklog = 256

// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=refit-system,resources=leases,verbs=create
// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=refit-system,resources=leases,resourceNames=refit-canary-analyzer,verbs=get;update
// +kubebuilder:rbac:groups="",namespace=refit-system,resources=events,verbs=create;patch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

func main() {
	var o options
	os.Exit(service.Main(service.Definition{
		Name:     bus.CanaryAnalyzer,
		Version:  version,
		Summary:  "Judges every rollout at its Gate, and runs Canaries.",
		Flags:    o.addFlags,
		Validate: o.validate,
		Cache:    controller.Cache,
		Setup: func(_ context.Context, rt *service.Runtime) error {
			if err := defaultgate.Setup(rt, o.defaultGate); err != nil {
				return err
			}
			resolver := reference.Resolver{
				Cache: rt.Manager.GetClient(), Live: rt.Manager.GetAPIReader(), Shared: append([]string{rt.Namespace}, o.shared...),
				Served: rt.Scope.Namespaces, WithoutFlagger: !rt.Scope.Flagger,
			}
			measurer := measure.Measurer{Own: &o.prometheus, Resolver: resolver, Policy: o.outbound, Tracer: rt.Tracer}
			sender, gated := notify.Sender{
				Resolver: resolver,
				Policy:   o.outbound,
				Cluster:  o.cluster,
			}, make(
				chan bus.Progress,
				gatedBacklog,
			)
			if err := gaterun.Setup(rt, measurer, sender, o.keepRuns, gated); err != nil || !rt.Scope.Flagger {
				return err
			}
			return controller.Setup(rt, &o.canaries, measurer, sender, gated)
		},
	}))
}
