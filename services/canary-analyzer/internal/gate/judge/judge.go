// Package judge decides how far a change may go, from a Gate and a rollout's progress. It is pure,
// and takes its time from the progress, so a step never ends on evidence older than its hold.
package judge

import (
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

// Policy is the Gate for a run that has not started: its spec, or why it cannot be used.
type Policy struct {
	Spec    *refit.GateSpec
	Reason  string
	Message string
}

// Next returns a run's status after hearing progress, and any measurements that were due.
func Next(
	before refit.GateRunStatus,
	policy Policy,
	progress bus.Progress,
	measurements ...Measurement,
) refit.GateRunStatus {
	if before.Phase.Ended() && !progress.Run.Overruled {
		return before
	}
	status := *before.DeepCopy()
	var verdict refit.Verdict
	switch {
	// The rollout has acted on an annotation, whatever we have decided meanwhile.
	case progress.Run.Overruled && progress.Run.Ended():
		if status.Phase, verdict = refit.RunRejected, *progress.Run.Verdict; verdict.Action == refit.ActionPromote {
			status.Phase = refit.RunPromoted
		}
	case progress.Run.Withdrawn:
		status.Phase, verdict = refit.RunSuperseded, superseded()
	case status.Gate == nil && policy.Spec == nil:
		status.Phase, verdict = refit.RunPending, refit.Verdict{
			Action:  refit.ActionAllow,
			Reason:  policy.Reason,
			Message: policy.Message,
		}
	default:
		if status.Gate == nil {
			status.Gate, status.Step, status.Checks = policy.Spec.DeepCopy(), 1, startChecks(policy.Spec)
			// A Canary's own steps set the pace, and all its pods run the candidate.
			if progress.Rollout.Kind == bus.KindCanary {
				status.Gate.Steps = []refit.GateStep{{Pods: intstr.FromString("100%")}}
			}
		}
		for _, measurement := range measurements {
			record(&status, measurement)
		}
		status.Approved = max(status.Approved, progress.Approved)
		status.Phase, verdict = weigh(&status, progress)
	}

	// A rollout can be ahead of us only if it has overruled us, or its GateRun was deleted and made again.
	known := sequenceOf(progress.Run.Verdict)
	if verdict.Sequence = sequenceOf(before.Verdict); !SameVerdict(before.Verdict, &verdict) || known > verdict.Sequence {
		verdict.Sequence = max(verdict.Sequence, known) + 1
		if status.Verdict = &verdict; !progress.Run.Withdrawn && !progress.Run.Overruled {
			status.Health = &progress.Health
		}
	}
	return status
}

// SameVerdict compares two verdicts, either of which may be nil.
func SameVerdict(a, b *refit.Verdict) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Sequence == b.Sequence && a.Action == b.Action && a.Pods == b.Pods && a.Reason == b.Reason &&
		a.Message == b.Message &&
		(len(a.Namespaces)+len(b.Namespaces) == 0 || equality.Semantic.DeepEqual(a.Namespaces, b.Namespaces))
}

// Supersede ends a run whose rollout has started another.
func Supersede(before refit.GateRunStatus) refit.GateRunStatus {
	status, verdict := *before.DeepCopy(), superseded()
	verdict.Sequence = sequenceOf(before.Verdict) + 1
	status.Phase, status.Verdict = refit.RunSuperseded, &verdict
	return status
}

// Unheard reports whether the rollout has yet to store the run's latest verdict.
func Unheard(status refit.GateRunStatus, progress bus.Progress) bool {
	return progress.Run.Overruled || sequenceOf(status.Verdict) > sequenceOf(progress.Run.Verdict)
}

func sequenceOf(verdict *refit.Verdict) int64 {
	if verdict == nil {
		return 0
	}
	return verdict.Sequence
}

func superseded() refit.Verdict {
	return refit.Verdict{
		Action:  refit.ActionRollBack,
		Reason:  "Superseded",
		Message: "The rollout no longer asks for this revision at this Gate.",
	}
}
