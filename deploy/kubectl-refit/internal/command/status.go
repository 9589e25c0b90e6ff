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

// pollEvery is how often --watch reads the rollout. It polls because a user may be allowed to get the objects that a
// view is made of, and not to watch them.
const pollEvery = time.Second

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
			installation, err := cluster.Installation(ctx, s.clock.Now())
			if err != nil {
				cluster.Warn(err.Error())
			}
			for _, notice := range installation.Notices(all) {
				cluster.Warn(notice.Message)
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
			if err != nil {
				return err
			}
			outages := &outageWarner{cluster: cluster}
			outages.check(ctx, s.clock.Now())
			if err := show(s, r, display.Screen.Status); err != nil {
				return err
			}
			if watch {
				r, err = s.follow(ctx, cluster, r, timeout, outages)
				if err != nil {
					return err
				}
			}
			return exitFor(r.State)
		}),
	}
	command.Flags().BoolVarP(&watch, "watch", "w", false, "show each change, until the rollout is done or has stopped")
	command.Flags().DurationVar(&timeout, "timeout", 0, "how long to watch; 0 is for ever")
	return command
}

func exitFor(state rollouts.State) error {
	switch state {
	case rollouts.Stopped:
		return exitStopped
	case rollouts.Working:
		return exitWorking
	default:
		return nil
	}
}

// follow shows each change of a rollout until it is done or has stopped. It goes on through errors of the API server,
// because a CI job must not fail a release for a brief outage.
func (s *session) follow(
	ctx context.Context,
	cluster rollouts.Cluster,
	shown rollouts.Rollout,
	timeout time.Duration,
	outages *outageWarner,
) (rollouts.Rollout, error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	var lastWarning string
	for shown.State == rollouts.Working {
		select {
		case <-ctx.Done():
			fmt.Fprintln(s.ErrOut, "Stopped watching. The rollout goes on.")
			return shown, nil
		case <-s.clock.After(pollEvery):
		}
		outages.check(ctx, s.clock.Now())
		latest, err := cluster.Find(ctx, shown.String())
		if errors.Is(err, rollouts.ErrNotFound) {
			return shown, err
		}
		if err != nil {
			if warning := err.Error(); warning != lastWarning && ctx.Err() == nil {
				cluster.Warn(warning)
				lastWarning = warning
			}
			continue
		}
		// Only a change of what is printed counts, not one of the object's other fields.
		latest.Object = shown.Object
		if reflect.DeepEqual(latest, shown) {
			continue
		}
		shown = latest
		if err := show(s, shown, display.Screen.Status); err != nil {
			return shown, err
		}
	}
	return shown, nil
}

func (s *session) history() *cobra.Command {
	return &cobra.Command{
		Use:               "history [KIND/]NAME",
		Short:             "List a rollout's revisions, with what each changed and a Gate's verdict on it",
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
