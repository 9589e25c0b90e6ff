package harness

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"refit.dev/deploy/test/faults/rules"
	flagger "refit.dev/shared/api/flagger/v1beta1"
)

const (
	// stallTimeout is how long a rollout may go without changing a pod. It is above one minute, for which Kubernetes'
	// own clients may back off after the API server restarts. It is below two minutes, after which a leaked
	// reservation in a PodDisruptionBudget expires and would go unnoticed.
	stallTimeout = 90 * time.Second
	// rolloutTimeout fails a rollout that keeps changing pods and never ends.
	rolloutTimeout = 8 * time.Minute
)

var errStalled = errors.New("no pod was created or changed for " + stallTimeout.String())

// AwaitEnd waits until the rollouts have ended as they should.
func (s *Scenario) AwaitEnd(ctx context.Context) error {
	return s.Await(ctx, s.unfinished)
}

// AwaitWrites waits for more writes to the pods or the Canary, or for the rollouts to end.
func (s *Scenario) AwaitWrites(ctx context.Context, more int) (ended bool, err error) {
	target := -1
	err = s.Await(ctx, func(history rules.History) error {
		writes, waiting := countWrites(history), s.unfinished(history)
		if target < 0 {
			target = writes + more
		}
		ended = waiting == nil
		if writes >= target {
			return nil
		}
		return waiting
	})
	return ended, err
}

// Await waits until check returns nil for the history. If the rollout stalls or times out first, it returns a
// violation that includes check's last error.
func (s *Scenario) Await(ctx context.Context, check func(rules.History) error) error {
	bounded, release := context.WithTimeout(ctx, rolloutTimeout)
	defer release()
	waiting, giveUp := context.WithCancelCause(bounded)
	defer giveUp(nil)
	stall := time.NewTimer(stallTimeout)
	defer stall.Stop()
	go s.giveUpOnStall(waiting, stall, giveUp)

	var unmet error
	var moves int
	_, err := s.Observer.Await(waiting, func(history rules.History) bool {
		if now := countMoves(history); now > moves {
			moves = now
			stall.Reset(stallTimeout)
		}
		unmet = check(history)
		return unmet == nil
	})
	if err != nil && ctx.Err() == nil && waiting.Err() != nil {
		return rules.Violation{Rule: rules.SameEnd, Detail: fmt.Sprintf("%v: %v", context.Cause(waiting), unmet)}
	}
	return err
}

func (s *Scenario) giveUpOnStall(ctx context.Context, stall *time.Timer, giveUp context.CancelCauseFunc) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-stall.C:
		}
		if s.StallExpected == nil || !s.StallExpected() {
			giveUp(errStalled)
			return
		}
		stall.Reset(stallTimeout)
	}
}

func countWrites(history rules.History) (count int) {
	for _, write := range history.Writes {
		switch write.Object.(type) {
		case *corev1.Pod, *flagger.Canary:
			count++
		}
	}
	return count
}

// countMoves counts the creations of pods and the changes to their specs. It ignores writes to status, because a
// crashing pod makes those for ever and would hide a stall.
func countMoves(history rules.History) int {
	type move struct {
		pod        types.UID
		generation int64
	}
	moves := map[move]bool{}
	for _, write := range history.Writes {
		if pod, is := write.Object.(*corev1.Pod); is {
			moves[move{pod.UID, pod.Generation}] = true
		}
	}
	return len(moves)
}
