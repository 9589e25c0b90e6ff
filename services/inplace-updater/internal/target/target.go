// Package target is the interface between an InPlaceRollout and its workload (spec.targetRef), whatever the workload's
// kind. Packages deployment and statefuldaemon implement it.
//
// Every kind goes through the same steps. Admission places a hold, which stops the workload's own controller. The
// rollout moves the pods, in place or by replacement, and meanwhile decides which revision new pods get. Then the hold
// is lifted, and the workload's controller finds nothing left to do.
package target

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/rollout"
	"refit.dev/shared/workload"
)

// State is a workload, with what a rollout needs to know about its pods and its ReplicaSets or ControllerRevisions.
type State struct {
	workload.Workload
	// Pods are the pods that have not finished and are not being deleted.
	Pods []Pod
	// Terminating counts the pods that are being deleted, and may still run.
	Terminating int
	// Unstarted counts the pods that a StatefulSet will not create until an unready pod ahead of them is ready.
	Unstarted int
	// Base is the template of a Deployment's ReplicaSet, if only one has replicas.
	Base *corev1.PodTemplateSpec
	// PreviousTemplate is the template that served before the present one, if the workload's own objects show it. A new
	// rollout takes it as its stable revision.
	PreviousTemplate *corev1.PodTemplateSpec
	// Outdated is set if the workload's controller has pods or ReplicaSets that it would replace.
	Outdated bool
	// Replacing is set if a replacement has begun, and so the pods cannot be updated in place now.
	Replacing bool
	// CreateFailure is the API server's reason for refusing the workload's new pods, if it does.
	CreateFailure string
	// TemplateRefused is set if the refused pods have the workload's present template.
	TemplateRefused bool

	// Labels returns the labels that tell the workload's controller that a pod runs a template. It returns nil for a
	// Deployment.
	Labels func(*corev1.PodTemplateSpec) map[string]string
	// HashPending is set until the workload's controller has created the ControllerRevision for the present template.
	HashPending bool
	// ControllerCaughtUp is set once the workload's controller has seen that the pods have the workload's template. If
	// the hold were lifted sooner, the controller would start replacing them.
	ControllerCaughtUp bool
}

// Pod is one of a workload's pods.
type Pod struct {
	*corev1.Pod
	// Template is the template that the workload's controller believes the pod to run, or nil if that is not known.
	Template *corev1.PodTemplateSpec
	// Precedence is a StatefulSet pod's ordinal. Higher ordinals are updated first.
	Precedence int
	// Excluded is set if the workload's own spec keeps the pod from being updated, as a partition does.
	Excluded bool
	// Misplaced is set if a Deployment has several ReplicaSets with pods, and this pod's does not have the Deployment's
	// template.
	Misplaced bool
}

// Revision is one of the rollout's revisions.
type Revision struct {
	Name     string
	Template *corev1.PodTemplateSpec
}

// Plan is what one reconcile has decided for a held workload.
type Plan struct {
	// Stable is what new pods get unless Replacing says otherwise. Desired is the workload's template.
	Stable, Desired Revision
	// Base names the revision of State.Base.
	Base string
	// DesiredIsCandidate is set while Desired is a candidate that has not been rejected, so that pods may get it.
	DesiredIsCandidate bool
	// Failure says why the template will not reach the pods, or is empty.
	Failure string
	// Replacing is nil if pods are updated in place.
	Replacing *rollout.Replacing
	// HookBlocks reports whether a preDelete hook still blocks a pod's deletion.
	HookBlocks func(*corev1.Pod) bool
}

// Revision returns Stable or Desired by its name.
func (o Plan) Revision(name string) Revision {
	if name == o.Stable.Name {
		return o.Stable
	}
	return o.Desired
}

// Controls are the writes that differ between kinds of workload. Each is safe to repeat after a failure at any point,
// and fails with a conflict if the objects have changed since they were read.
type Controls interface {
	// Apply carries out a plan: it sets which revision new pods get, and removes the pods that are being replaced.
	Apply(ctx context.Context, plan Plan) error
	// Finish is called when every pod has the workload's template. It makes the workload's controller see that too.
	Finish(ctx context.Context) error
	// RemoveHoldMarks removes what a lifted hold left on the workload's ReplicaSets or ControllerRevisions.
	RemoveHoldMarks(ctx context.Context) error
	// DropFromHistory removes a template that no pod runs from the workload's own history.
	DropFromHistory(ctx context.Context, template *corev1.PodTemplateSpec) error
	// KeepTemplateOffPods is called when the rollout is deleted before its Gate has passed the workload's template. It
	// makes sure that the template reaches no pod until the user acts.
	KeepTemplateOffPods(ctx context.Context, plan Plan) error
}
