package command

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/spf13/cobra"

	"refit.dev/deploy/kubectl-refit/internal/display"
	"refit.dev/deploy/kubectl-refit/internal/rollouts"
)

// lookEvery paces a watch. A view is made of several objects, which a user may be allowed to get but not to watch.
const lookEvery = time.Second

func (s *session) list() *cobra.Command {
	var everywhere bool
	command := &cobra.Command{
		Use: "list", Short: "List rollouts of every kind", Args: cobra.NoArgs,
		RunE: s.connected(func(ctx context.Context, cluster rollouts.Cluster, _ []string) error {
			if everywhere {
				cluster.Namespace = ""
			}
			all, err := cluster.List(ctx)
			if err != nil {
				return err
			}
			return show(s, all, display.Screen.List)
		}),
	}
	command.Flags().BoolVarP(&everywhere, "all-namespaces", "A", false, "list those of every namespace")
	return command
}

func (s *session) status() *cobra.Command {
	var watch bool
	var timeout time.Duration
	command := &cobra.Command{
		Use: "status [KIND/]NAME", Short: "Show a rollout's progress, its evidence and what it waits for",
		Long: "Show a rollout's progress, its evidence and what it waits for.\n\n" +
			"It exits with 0 if the rollout is done, 2 if it was rolled back or is stalled, and 3 if it is under way.",
		Args: cobra.ExactArgs(1), ValidArgsFunction: s.completeRollout,
		RunE: s.connected(func(ctx context.Context, cluster rollouts.Cluster, args []string) error {
			r, err := cluster.Find(ctx, args[0])
			if err == nil {
				err = show(s, r, display.Screen.Status)
			}
			if err == nil && watch {
				r, err = s.follow(ctx, cluster, r, timeout)
			}
			code := map[rollouts.State]exit{rollouts.Stopped: exitStopped, rollouts.Working: exitWorking}[r.State]
			if err == nil && code != 0 {
				return code
			}
			return err
		}),
	}
	command.Flags().BoolVarP(&watch, "watch", "w", false, "show each change, until the rollout is done or has stopped")
	command.Flags().DurationVar(&timeout, "timeout", 0, "how long to watch; 0 is for ever")
	return command
}

// follow outlasts an API server that is away for a while, since a job must not fail a release for that.
func (s *session) follow(
	ctx context.Context,
	cluster rollouts.Cluster,
	shown rollouts.Rollout,
	timeout time.Duration,
) (rollouts.Rollout, error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	for trouble := ""; shown.State == rollouts.Working; {
		select {
		case <-ctx.Done():
			fmt.Fprintln(s.ErrOut, "Stopped watching. The rollout goes on.")
			return shown, nil
		case <-s.clock.After(lookEvery):
		}
		r, err := cluster.Find(ctx, shown.String())
		switch r.Object = shown.Object; {
		case errors.Is(err, rollouts.ErrNotFound):
			return shown, err
		case err != nil && err.Error() != trouble && ctx.Err() == nil:
			trouble = err.Error()
			cluster.Warn(trouble)
		case err == nil && !reflect.DeepEqual(r, shown):
			if shown, err = r, show(s, r, display.Screen.Status); err != nil {
				return shown, err
			}
		}
	}
	return shown, nil
}

func (s *session) history() *cobra.Command {
	return &cobra.Command{
		Use:               "history [KIND/]NAME",
		Short:             "List a rollout's revisions, and what a Gate made of each",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: s.completeRollout,
		RunE: s.connected(func(ctx context.Context, cluster rollouts.Cluster, args []string) error {
			r, err := cluster.Find(ctx, args[0])
			if err != nil {
				return err
			}
			history, err := cluster.History(ctx, r)
			if err != nil {
				return err
			}
			return show(s, history, display.Screen.History)
		}),
	}
}
