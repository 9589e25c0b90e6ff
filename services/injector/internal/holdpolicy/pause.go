package holdpolicy

import (
	appsv1 "k8s.io/api/apps/v1"

	"refit.dev/services/injector/internal/mutation"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

const pausedBecause = "No Gate has passed this template, and its InPlaceRollout is gone. A new template resumes the Deployment."

// pause ends a Deployment's hold, and pauses it instead. With nothing to size its ReplicaSets, a held Deployment
// could not scale. Admission sets the field so that it keeps its owner, or the user's next apply would conflict.
func (o *Outcome) pause(w Write) {
	o.liftHold(w)
	deployment, isDeployment := w.Next.Object.(*appsv1.Deployment)
	if !isDeployment || deployment.Spec.Paused {
		return
	}
	mutation.Set(&o.Patch, "/spec/paused", &deployment.Spec.Paused, true)
	o.Patch.SetKeys(
		mutation.Annotations,
		&deployment.Annotations,
		map[string]string{refit.PausedByRefitAnnotation: pausedBecause},
	)
}

// Unmanaged answers a write to a workload that has no InPlaceRollout and no hold.
func Unmanaged(w Write) Outcome {
	var o Outcome
	o.endPause(w, !w.Diff.Empty())
	return o
}

// endPause resumes a Deployment that Refit paused, if resume is set. Helm takes a paused Deployment for rolled out,
// so a fix would otherwise succeed and reach no pod.
//
// The annotation goes with the pause, whoever ends that. A later pause is the user's own, and must stay.
func (o *Outcome) endPause(w Write, resume bool) {
	deployment, isDeployment := w.Next.Object.(*appsv1.Deployment)
	if !isDeployment {
		return
	}
	pausedByRefit := w.Old.Strategy.Paused && w.Old.GetAnnotations()[refit.PausedByRefitAnnotation] != ""
	if pausedByRefit && resume {
		mutation.Set(&o.Patch, "/spec/paused", &deployment.Spec.Paused, false)
	}
	if !pausedByRefit || !deployment.Spec.Paused {
		o.Patch.RemoveKey(mutation.Annotations, deployment.Annotations, refit.PausedByRefitAnnotation)
	}
}
