// Sidecar-upgrader upgrades the sidecars of running pods in place, and rolls back what a Gate rejects.
package main

import (
	"context"
	"os"

	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"refit.dev/services/sidecar-upgrader/internal/upgrade"
	"refit.dev/shared/bus"
	"refit.dev/shared/rollout"
	"refit.dev/shared/service"
)

// defaultLookahead is two batches, so that a batch can be filled while some pods are blocked.
const defaultLookahead = 500

// version is set by the linker.
var version = "dev"

// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=refit-system,resources=leases,verbs=create
// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=refit-system,resources=leases,resourceNames=refit-sidecar-upgrader,verbs=get;update
// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=refit-system,resources=leases,resourceNames=refit-sidecar-upgrader-freeze,verbs=patch
// +kubebuilder:rbac:groups="",namespace=refit-system,resources=events,verbs=create;patch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

func main() {
	var settings upgrade.Settings
	pods := upgrade.NewPodCache()
	os.Exit(service.Main(service.Definition{
		Name:    bus.SidecarUpgrader,
		Version: version,
		Summary: "Upgrades the sidecars of running pods in place, and rolls back what a Gate rejects.",
		Cache:   func(options service.Options) cache.Options { return upgrade.Cache(options, pods) },
		Flags: func(flags *pflag.FlagSet) {
			flags.StringVar(
				&settings.KruiseNamespace,
				"kruise-namespace",
				"kruise-system",
				"`namespace` in which OpenKruise kept its revisions",
			)
			flags.IntVar(
				&settings.Lookahead,
				"lookahead",
				defaultLookahead,
				"how many of the `pods` that are next in turn a reconcile reads, in a fleet of over twice as many; 0 reads all",
			)
			rollout.AddMinUptimeFlag(flags, &settings.MinUptime)
		},
		Validate: func() error { return service.ValidNamespace("--kruise-namespace", settings.KruiseNamespace) },
		Setup: func(ctx context.Context, rt *service.Runtime) error {
			return upgrade.Setup(ctx, rt, pods, settings)
		},
	}))
}
