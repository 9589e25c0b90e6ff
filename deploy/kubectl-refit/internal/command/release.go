package command

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"refit.dev/deploy/kubectl-refit/internal/display"
	"refit.dev/deploy/kubectl-refit/internal/handback"
	"refit.dev/deploy/kubectl-refit/internal/rollouts"
)

func (s *session) release() *cobra.Command {
	var patience time.Duration
	var namespaces []string
	var stop bool
	command := &cobra.Command{
		Use:   "release",
		Short: "With every Refit service down, hand back the cluster",
		Args:  cobra.NoArgs,
		Long: "With every Refit service down, hand back the cluster: lift Refit's holds, open its readiness gates, " +
			"and remove its finalizers and admission webhooks.\n\n" +
			"A workload whose template a Gate has not passed stays held, and is named.",
		RunE: s.connected(func(ctx context.Context, cluster rollouts.Cluster, _ []string) error {
			installation := handback.Installation{
				Client:         cluster.Client,
				Clock:          s.clock,
				RefitNamespace: s.refitNamespace,
				Namespaces:     namespaces,
			}
			if stop {
				if err := installation.Stop(ctx); err != nil {
					return err
				}
			}
			if err := installation.AwaitDown(ctx, patience); err != nil {
				return err
			}
			report, err := installation.Run(ctx)
			return errors.Join(show(s, report, display.Screen.Release), err)
		}),
	}
	command.Flags().BoolVar(&stop, "stop", false, "scale Refit's services to zero first")
	command.Flags().DurationVar(&patience, "wait", 0, "how long to wait for the services' leases to run out")
	command.Flags().StringSliceVar(&namespaces, "only-namespaces", nil,
		"the `namespaces` to look in, for a Refit that was confined to them; the default is all")
	return command
}
