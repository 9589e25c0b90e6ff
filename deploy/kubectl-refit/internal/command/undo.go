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

// answerPollEvery is short, because a service that is running answers at once.
const answerPollEvery = 200 * time.Millisecond

func (s *session) undo() *cobra.Command {
	var wanted string
	var timeout time.Duration
	command := &cobra.Command{
		Use: "undo [KIND/]NAME", Short: "Return a rollout's pods to the last good revision, and leave its spec alone",
		Long: "Return a rollout's pods to the last good revision, and leave its spec alone.\n\n" +
			"That is the stable one while a change is under way, and the one before it after a promotion. " +
			"They stay there until the spec changes, or until kubectl refit retry.",
		Args: cobra.ExactArgs(1), ValidArgsFunction: s.completeRollout,
		RunE: s.connected(func(ctx context.Context, cluster rollouts.Cluster, args []string) error {
			return s.runUndo(ctx, cluster, args[0], wanted, timeout)
		}),
	}
	command.Flags().StringVar(&wanted, "to-revision", "",
		"name or number of the `revision` to go to, as history lists them; no Gate judges it")
	command.Flags().DurationVar(&timeout, "timeout", 30*time.Second, "how long to wait for Refit to accept the request")
	return command
}

func (s *session) runUndo(
	ctx context.Context,
	cluster rollouts.Cluster,
	name, wanted string,
	timeout time.Duration,
) error {
	r, err := cluster.Find(ctx, name)
	if err != nil {
		return err
	}
	var history []rollouts.Revision
	if wanted != "" {
		history, err = cluster.History(ctx, r)
		if err != nil {
			return err
		}
	}
	request, err := rollouts.Undo(r, history, wanted)
	if err != nil {
		return err
	}
	annotation := rollouts.Annotation{Key: refit.UndoAnnotation, Value: request.Text}
	if err := cluster.Annotate(ctx, r.Object, annotation); err != nil {
		return err
	}
	if err := s.awaitAnswer(ctx, cluster, r, request, timeout); err != nil {
		return err
	}
	return s.confirm(r.String(), "is going back to "+request.To)
}

// awaitAnswer waits for the rollout's status to say whether the request was accepted.
func (s *session) awaitAnswer(
	ctx context.Context,
	cluster rollouts.Cluster,
	r rollouts.Rollout,
	request steering.UndoRequest,
	timeout time.Duration,
) error {
	deadline := s.clock.Now().Add(timeout)
	for {
		latest, err := cluster.Find(ctx, r.String())
		if err == nil {
			err = latest.Answered(request)
		}
		if !errors.Is(err, rollouts.ErrUnanswered) {
			return err
		}
		if !s.clock.Now().Before(deadline) {
			const format = "The request is recorded on %s, but Refit has not answered in %s. Is it running? %s\n"
			fmt.Fprintf(s.ErrOut, format, r, timeout, latest.Message)
			return exitWorking
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.clock.After(answerPollEvery):
		}
	}
}
