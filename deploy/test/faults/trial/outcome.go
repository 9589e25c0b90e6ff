package trial

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"refit.dev/deploy/test/faults/rules"
)

// Judge adds the rules that were broken to played, which is why the scene did not reach its end, if it did
// not. With an error, it leaves the history beside the logs.
func (s *Scene) Judge(ctx context.Context, played error) (rules.History, error) {
	history, err := s.Observer.History(ctx)
	if err != nil {
		return history, errors.Join(played, err)
	}
	var violations []rules.Violation
	switch {
	case played != nil:
		violations = rules.Judge(history)
	case s.Canary:
		violations = rules.JudgeEnd(history, s.outcome(app, true))
	default:
		violations = rules.JudgeEnd(history, s.outcome(sidecar, s.Sidecar), s.outcome(app, s.App))
	}
	err = played
	for _, violation := range violations {
		err = errors.Join(err, violation)
	}
	if err != nil {
		return history, fmt.Errorf("in %s: %w", s.Namespace, errors.Join(err, s.saveHistory(ctx)))
	}
	return history, nil
}

func (s *Scene) saveHistory(ctx context.Context) error {
	history, err := s.Observer.History(ctx)
	return errors.Join(err, history.Save(filepath.Join(s.stage.LogDir(), s.Namespace+".jsonl")))
}

func (s *Scene) outcome(container string, changes bool) rules.Outcome {
	stable, candidate := image(container, stableTag), image(container, s.Tag)
	// A rollout that is deleted takes its candidates back, and its successor tries them again.
	thereAndBack := 2 * s.recreated
	switch {
	case !changes:
		return rules.Outcome{Container: container, Asked: stable, Runs: stable}
	case s.NewPods && s.Tag == GoodTag:
		return rules.Outcome{Container: container, Asked: candidate, Runs: candidate, NewPods: int(s.Pods)}
	case s.NewPods:
		// Each candidate may have cost a stable pod, which is made again.
		return rules.Outcome{
			Container: container,
			Asked:     candidate,
			Runs:      stable,
			NewPods:   s.mostCandidates() * (2 + thereAndBack),
		}
	case s.Tag == GoodTag:
		return rules.Outcome{Container: container, Asked: candidate, Runs: candidate, Changes: 1 + thereAndBack}
	default:
		return rules.Outcome{Container: container, Asked: candidate, Runs: stable, Changes: 2 + thereAndBack}
	}
}

// mostCandidates is how many pods a bad image may reach. One that is ready passes a step that ends without evidence.
func (s *Scene) mostCandidates() int {
	if s.Tag == CrashingTag {
		return 1
	}
	return secondStepPods
}
