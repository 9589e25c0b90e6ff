package harness

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"refit.dev/deploy/test/faults/rules"
)

// Judge checks the scenario's history against the rules. played is the error that kept the scenario from reaching its
// end, or nil. Judge returns it joined with any violations, and on a failure saves the history beside the logs.
func (s *Scenario) Judge(ctx context.Context, played error) (rules.History, error) {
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

func (s *Scenario) saveHistory(ctx context.Context) error {
	history, err := s.Observer.History(ctx)
	return errors.Join(err, history.Save(filepath.Join(s.cluster.LogDir(), s.Namespace+".jsonl")))
}

func (s *Scenario) outcome(container string, changes bool) rules.Outcome {
	stable, candidate := image(container, stableTag), image(container, s.Tag)
	// Each Recreate allows two more changes: the deleted rollout rolls its candidate back, and the new one applies it
	// again.
	extraChanges := 2 * s.recreated
	// So does a second edit, before which a pod may have got the first image and lost it again.
	if s.Tag == laterTag {
		extraChanges += 2
	}
	switch {
	case !changes:
		return rules.Outcome{Container: container, Asked: stable, Runs: stable}
	case s.NewPods && s.Good():
		return rules.Outcome{
			Container: container,
			Asked:     candidate,
			Runs:      candidate,
			NewPods:   int(s.Pods)*(1+extraChanges) + s.podsOfReturnedNodes(),
		}
	case s.NewPods:
		// Each candidate pod may have replaced a stable pod, which the rollback then creates again.
		return rules.Outcome{
			Container: container,
			Asked:     candidate,
			Runs:      stable,
			NewPods:   s.mostCandidates() * (2 + extraChanges),
		}
	case s.Good():
		return rules.Outcome{Container: container, Asked: candidate, Runs: candidate, Changes: 1 + extraChanges}
	default:
		return rules.Outcome{Container: container, Asked: candidate, Runs: stable, Changes: 2 + extraChanges}
	}
}

// mostCandidates is how many pods a bad image may reach. An image that becomes ready can reach the second step,
// because the first may end before its check has enough data.
func (s *Scenario) mostCandidates() int {
	if s.Tag == CrashingTag {
		return 1
	}
	return secondStepPods
}

// NoteLostNode records that a node was NotReady during the change.
func (s *Scenario) NoteLostNode() { s.lostNodes++ }

// podsOfReturnedNodes is how many stable pods a DaemonSet may get in the middle of its change. A node that was lost
// between the deletion of its pod and the replacement returns like a new node, and so starts with a stable pod.
func (s *Scenario) podsOfReturnedNodes() int {
	if s.Workload != DaemonSet {
		return 0
	}
	return s.lostNodes
}
