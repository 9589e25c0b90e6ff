package command

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"refit.dev/deploy/kubectl-refit/internal/rollouts"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/steering"
)

// askEvery paces the wait for an answer, which a service that is up gives at once.
const askEvery = 200 * time.Millisecond

func (s *session) undo() *cobra.Command {
	var wanted string
	var timeout time.Duration
	command := &cobra.Command{
		Use: "undo [KIND/]NAME", Short: "Take a rollout's pods back to the last good revision, and leave its spec alone",
		Long: "Take a rollout's pods back to the last good revision, and leave its spec alone.\n\n" +
			"That is the stable one while a change is under way, and the one before it after a promotion. " +
			"They stay there until the spec changes, or until kubectl refit retry.",
		Args: cobra.ExactArgs(1), ValidArgsFunction: s.completeRollout,
		RunE: s.connected(func(ctx context.Context, cluster rollouts.Cluster, args []string) error {
			r, err := cluster.Find(ctx, args[0])
			var history []rollouts.Revision
			if err == nil && wanted != "" {
				history, err = cluster.History(ctx, r)
			}
			if err != nil {
				return err
			}
			request, err := rollouts.Undo(r, history, wanted)
			if err == nil {
				err = cluster.Give(ctx, r.Object, rollouts.Order{Key: refit.UndoAnnotation, Value: request.Text})
			}
			if err == nil {
				err = s.awaitAnswer(ctx, cluster, r, request, timeout)
			}
			if err != nil {
				return err
			}
			return s.confirm(r.String(), "is going back to "+request.To)
		}),
	}
	command.Flags().
		StringVar(&wanted, "to-revision", "", "name or number of the `revision` to go to, as history lists them; no Gate judges it")
	command.Flags().DurationVar(&timeout, "timeout", 30*time.Second, "how long to wait for Refit to accept the request")
	return command
}

func (s *session) awaitAnswer(
	ctx context.Context,
	cluster rollouts.Cluster,
	r rollouts.Rollout,
	request steering.UndoRequest,
	timeout time.Duration,
) error {
	for deadline := s.clock.Now().Add(timeout); ; {
		latest, err := cluster.Find(ctx, r.String())
		if err == nil {
			err = latest.Answered(request)
		}
		if !errors.Is(err, rollouts.ErrUnanswered) {
			return err
		}
		if !s.clock.Now().Before(deadline) {
			fmt.Fprintf(
				s.ErrOut,
				"The request is recorded on %s, but Refit has not answered in %s. Is it running? %s\n",
				r,
				timeout,
				latest.Message,
			)
			return exitWorking
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.clock.After(askEvery):
		}
	}
}
