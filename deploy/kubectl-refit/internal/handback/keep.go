package handback

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/rollout"
	"refit.dev/shared/steering"
	"refit.dev/shared/workload"
)

// holdFacts is everything that decides whether a workload's hold may be lifted. Every field but workload may be nil.
type holdFacts struct {
	workload workload.Workload
	rollout  *refit.InPlaceRollout
	stable   *corev1.PodTemplateSpec
	canary   *flagger.Canary
}

// keepMessage tells the user why the workload has to stay held, and what to do. It returns "" if the hold may be
// lifted.
func (f holdFacts) keepMessage() string {
	cause := f.reasonToKeep()
	if cause == "" {
		return ""
	}
	message := fmt.Sprintf(
		"It stays held, since %s. Revert its template, or annotate it with %s=true, and run kubectl refit release.",
		cause,
		refit.AllowReplaceAnnotation,
	)
	if f.workload.Kind == workload.DaemonSet {
		message += " Until then its new pods get that template."
	}
	return message
}

// reasonToKeep returns why lifting the hold would roll out a template that should not reach the pods, or "".
func (f holdFacts) reasonToKeep() string {
	w := f.workload
	switch {
	case !hold.Held(w) || w.GetAnnotations()[refit.AllowReplaceAnnotation] == "true":
		return ""
	case f.canary != nil && f.canary.Status.CanaryWeight > 0:
		return "its template was edited while its pods have traffic"
	case equality.Semantic.DeepEqual(f.stable, w.Template):
		return ""
	// A Canary's target has no InPlaceRollout.
	case w.GetLabels()[refit.ManagedLabel] == "":
		return ""
	case f.rollout == nil || !w.Is(f.rollout.Spec.TargetRef):
		return "its InPlaceRollout has gone, and had not rolled out its template"
	}
	status := f.rollout.Status.RolloutStatus
	anyRevision := func(string) bool { return true }
	undo := steering.PendingUndo(f.rollout.Annotations, status.Undo, status.CandidateRevision, anyRevision)
	switch {
	case status.UndoneRevision != "":
		return "revision " + status.UndoneRevision + " was undone"
	// A user whose undo gets no answer is likely to run this command next, and does not want the template rolled out.
	case undo.Accepted():
		return "a request to undo revision " + status.CandidateRevision + " has had no answer"
	case rollout.Rejected(status):
		return "its Gate rejected revision " + status.CandidateRevision
	case rollout.HasGatedCandidate(status) || f.rollout.Spec.GateRef != nil:
		return "its Gate has not passed its template"
	default:
		return ""
	}
}
