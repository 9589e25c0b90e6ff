package holdpolicy

import (
	appsv1 "k8s.io/api/apps/v1"

	"refit.dev/services/injector/internal/mutation"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

const pausedBecause = "No Gate has passed this template, and its InPlaceRollout is gone. " +
	"A new template resumes the Deployment."

// pause replaces a Deployment's hold with spec.paused, for when its InPlaceRollout is gone. Only inplace-updater
// resizes a held Deployment's ReplicaSets, so without a rollout the Deployment could no longer scale. The field is set
// in admission so that it keeps its field managers, or the user's next server-side apply would conflict.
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

// Unmanaged admits a write to a workload that has no InPlaceRollout and no hold.
func Unmanaged(w Write) Outcome {
	var o Outcome
	o.endPause(w, !w.Diff.Empty())
	return o
}

// endPause resumes a Deployment that Refit paused, if resume is set. Helm treats a paused Deployment as rolled out, so
// a release with a fix would otherwise succeed without reaching any pod.
//
// It also removes Refit's annotation once the Deployment is resumed, by Refit or by the user. A later pause is then
// known to be the user's own, and is left alone.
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
