package rollouts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/audit"
	"refit.dev/shared/conditions"
	"refit.dev/shared/rollout"
	"refit.dev/shared/steering"
)

// viewOf reads a rollout's object. Find adds what takes other objects too.
func viewOf(object client.Object) Rollout {
	r := Rollout{
		Namespace: object.GetNamespace(),
		Name:      object.GetName(),
		CreatedAt: object.GetCreationTimestamp(),
		Paused:    steering.Paused(object),
		Object:    object,
	}
	var observedGeneration int64
	switch object := object.(type) {
	case *kruise.SidecarSet:
		r.Kind = SidecarSet
		r.Progress = Progress{Done: object.Status.UpdatedReadyPods, Total: object.Status.MatchedPods, Unit: "pods"}
		if remaining := object.Status.RemainingPods; remaining != nil {
			r.Progress = Progress{Total: *remaining, Unit: UnitRemainingPods}
		}
		r.readRolloutStatus(object.Status.RolloutStatus)
		observedGeneration = object.Status.ObservedGeneration
	case *refit.InPlaceRollout:
		r.Kind = InPlaceRollout
		r.Progress = Progress{Done: object.Status.UpdatedReadyPods, Total: object.Status.Pods, Unit: "pods"}
		r.readRolloutStatus(object.Status.RolloutStatus)
		observedGeneration = object.Status.ObservedGeneration
	case *flagger.Canary:
		r.Kind = Canary
		r.Progress = Progress{Done: object.Status.CanaryWeight, Total: 100, Unit: "percent"}
		r.readCanary(object)
		observedGeneration = object.Status.ObservedGeneration
	}
	r.Activity = r.withEntries(nil, audit.Read(object.GetAnnotations()))

	switch {
	case observedGeneration != object.GetGeneration():
		r.markPending()
	case r.Reason == refit.ReasonOutsideWindow:
		// A rejected candidate whose promotion waits for a window goes on by itself.
		r.State = Working
	case r.hasUnseenRestart():
		r.State = Working
		r.Message = "Waiting for Refit to act on a retry or a promotion. " + r.Message
	}
	return r
}

// hasUnseenRestart reports whether a rejected rollout has a retry or promote annotation that its status does not show
// yet. An annotation does not change the generation. Without this, a CI job that retries and then waits would be told
// at once of the earlier failure.
func (r Rollout) hasUnseenRestart() bool {
	if r.State != Stopped || !r.stoppedByRejection {
		return false
	}
	isGiven := func(command Annotation, err error) bool {
		return err == nil && command.Value != "" && r.Object.GetAnnotations()[command.Key] == command.Value
	}
	return isGiven(Retry(r)) || isGiven(Promote(r))
}

const pendingPhase = "Pending"

// markPending hides a status that is older than the latest change, or the outcome of the previous release would be
// taken for that of this one.
func (r *Rollout) markPending() {
	r.State = Working
	r.Phase = pendingPhase
	r.Reason = pendingPhase
	r.Message = "Waiting for Refit to see the latest change."
}

// readRolloutStatus reads the status that SidecarSets and InPlaceRollouts share.
func (r *Rollout) readRolloutStatus(status refit.RolloutStatus) {
	summary := rollout.SummaryOf(status)
	r.Phase = string(summary.Phase)
	r.Reason = summary.Reason
	r.Message = summary.Message
	r.BlockedPods = status.BlockedPods
	r.Stable = status.StableRevision
	r.Candidate = status.CandidateRevision
	r.Previous = status.PreviousRevision
	r.Undone = status.UndoneRevision
	r.TraceID = traceID(status.TraceParent)
	r.lastUndo = ptr.Deref(status.Undo, refit.UndoAnswer{})
	r.stoppedByRejection = status.Phase == refit.PhaseRolledBack

	switch status.Phase {
	case refit.PhaseComplete:
		r.State = Done
	case refit.PhaseRolledBack, refit.PhaseStalled:
		r.State = Stopped
	default:
		r.State = Working
	}
	if rollout.HasGatedCandidate(status) {
		r.Run = &Run{
			Name:     status.Run.Name,
			Open:     !status.Run.Ended(),
			Rejected: status.Run.Ended(),
			// A SidecarSet has no namespace. Its GateRuns are in Refit's, as its Gate is.
			gateRunNamespace:   cmp.Or(r.Namespace, status.Run.Gate.Namespace),
			windows:            ptr.Deref(status.Run.Verdict, refit.Verdict{}).Windows,
			promotionCancelled: status.Run.PromotionCancelled,
		}
	}
}

func (r *Rollout) readCanary(canary *flagger.Canary) {
	status := canary.Status
	run := ptr.Deref(status.Run, flagger.Run{})
	r.Phase = cmp.Or(string(status.Phase), pendingPhase)
	r.Stable = status.LastPromotedSpec
	r.Previous = status.PreviousPromotedSpec
	r.TraceID = traceID(run.TraceParent)
	r.lastUndo = ptr.Deref(status.Undo, refit.UndoAnswer{})
	if ready := conditions.FindOnCanary(status.Conditions, refit.ConditionReady); ready != nil {
		r.Reason = ready.Reason
		r.Message = ready.Message
	}

	switch conditions.StateOfCanary(status.Conditions) {
	case conditions.Ready:
		r.State = Done
	case conditions.Stalled:
		r.State = Stopped
		// If anything besides the rejection stalls the Canary, the condition has that reason instead.
		stalled := conditions.FindOnCanary(status.Conditions, refit.ConditionStalled)
		r.stoppedByRejection = run.Outcome == flagger.OutcomeRejected && stalled.Reason == run.Reason
	default:
		r.State = Working
	}
	if status.LastAppliedSpec != status.LastPromotedSpec {
		r.readCanaryRun(canary, run)
	}
}

func (r *Rollout) readCanaryRun(canary *flagger.Canary, run flagger.Run) {
	r.Candidate = canary.Status.LastAppliedSpec
	if run.Reason == flagger.ReasonUndone {
		r.Undone = r.Candidate
	}
	r.Run = &Run{
		Name: run.Name,
		// A promotion can be aborted until it is complete, and then there is no candidate.
		Open:     run.Outcome == "" || run.Outcome == flagger.OutcomePromoted,
		Rejected: run.Outcome == flagger.OutcomeRejected,

		promotionCancelled: run.PromotionCancelled,
		passed:             run.Passed,
	}
	// Mirroring adds a step that the list of weights does not have.
	if analysis := canary.Spec.Analysis; !analysis.Mirror {
		r.Run.Steps = int32(len(analysis.StepWeights))
	}
	if len(run.Steps) > 0 {
		r.Run.Step = run.Steps[len(run.Steps)-1].Number
	}
	if run.Gate != "" {
		r.Run.gateRunNamespace = r.Namespace
	}
	for _, reading := range run.Readings {
		r.Evidence = append(r.Evidence, Evidence{Name: reading.Name, Message: cmp.Or(reading.Problem, reading.Value)})
	}
}

func (r *Rollout) readGateRun(status refit.GateRunStatus) {
	// A Canary's steps are its own, not its Gate's.
	if status.Gate != nil && r.Kind != Canary {
		r.Run.Step = status.Step
		r.Run.Steps = int32(len(status.Gate.Steps))
	}
	if status.Gate != nil {
		r.Run.windows = status.Gate.Windows
	} else if status.Verdict != nil {
		r.Run.windows = status.Verdict.Windows
	}
	r.Run.restricted = status.Verdict != nil && status.Verdict.Restricted
	r.Activity = r.withEntries(r.Activity, status.Audit)
	var found []Evidence
	if status.Health != nil {
		found = append(found, healthEvidence(status.Health, status.PodProblem))
	}
	for _, check := range status.Checks {
		name := check.Name
		isDryRun := func(spec refit.Check) bool { return spec.Name == check.Name && spec.DryRun }
		if status.Gate != nil && slices.ContainsFunc(status.Gate.Checks, isDryRun) {
			name += " (dry run)"
		}
		found = append(found, Evidence{Name: name, Outcome: check.Outcome, Message: check.Message})
	}
	r.Evidence = slices.Concat(found, r.Evidence)
}

func healthEvidence(health *refit.HealthEvidence, podProblem string) Evidence {
	const format = "%d of %d candidate pods are ready and %d are crashing; %d of %d stable ones are ready."
	candidate, stable := health.Candidate, health.Stable
	message := fmt.Sprintf(format, candidate.Ready, candidate.Pods, candidate.Crashing, stable.Ready, stable.Pods)
	return Evidence{Name: "pod health", Message: strings.TrimSpace(message + " " + podProblem)}
}

// traceID returns the second field of a traceparent header.
// https://www.w3.org/TR/trace-context/#traceparent-header
func traceID(traceParent string) string {
	if fields := strings.Split(traceParent, "-"); len(fields) > 1 {
		return fields[1]
	}
	return ""
}
