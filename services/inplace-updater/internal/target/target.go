// Package target is what a rollout needs from its workload, whatever the kind.
//
// Every kind goes through the same course. Admission holds the workload's own controller back. The rollout moves
// the pods, in place or by replacement, and meanwhile directs what new pods get. Then the workload is released,
// and its controller finds nothing left to do.
package target

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/rollout"
	"refit.dev/shared/workload"
)

// State is a workload with the objects through which it runs its pods.
type State struct {
	workload.Workload
	// Pods are the active ones.
	Pods []Pod
	// Terminating counts the pods that are being deleted, and may still run.
	Terminating int
	// Unstarted counts the pods that a StatefulSet will not create until an unready pod ahead of them is ready.
	Unstarted int
	// Base is the template of a Deployment's ReplicaSet, if only one has replicas.
	Base *corev1.PodTemplateSpec
	// PreviousTemplate is the template that served before the present one, if the workload's own objects tell.
	PreviousTemplate *corev1.PodTemplateSpec
	// Outdated is set if the workload's controller has pods or ReplicaSets that it would replace.
	Outdated bool
	// Replacing is set if a replacement has begun, and so the pods cannot be updated in place now.
	Replacing bool
	// CreateFailure is the API server's reason for refusing the workload's new pods, if it does.
	CreateFailure string
	// TemplateRefused is set if those are pods of the workload's present template.
	TemplateRefused bool

	// Labels returns those by which the workload's controller knows a pod to run a template.
	Labels func(*corev1.PodTemplateSpec) map[string]string
	// HashPending is set until the controller has given the workload's template such labels.
	HashPending bool
	// ControllerCaughtUp is set once the controller has seen that the pods have the workload's template.
	// Released any sooner, it would start replacing them.
	ControllerCaughtUp bool
}

// Pod is one of a workload's pods.
type Pod struct {
	*corev1.Pod
	// Template is the one that the workload's controller takes it to run. It is nil if that is not known.
	Template *corev1.PodTemplateSpec
	// Precedence and Excluded are what the workload's own strategy says of its turn.
	Precedence int
	Excluded   bool
	// Misplaced is set on a Deployment's pod that is not in the ReplicaSet which is to have them all.
	Misplaced bool
}

// Revision is one of the rollout's revisions.
type Revision struct {
	Name     string
	Template *corev1.PodTemplateSpec
}

// Plan are what a pass has decided about a held workload.
type Plan struct {
	// Stable is what new pods get unless Replacing says otherwise. Desired is the workload's template.
	Stable, Desired Revision
	// Base names the revision of State.Base.
	Base string
	// DesiredIsCandidate is set while Desired is a candidate that pods may get.
	DesiredIsCandidate bool
	// Failure says why the template will not reach the pods, if that is so.
	Failure string
	// Replacing is nil if pods are updated in place.
	Replacing *rollout.Replacing
	// HookBlocks reports whether a preDelete hook has yet to release a pod.
	HookBlocks func(*corev1.Pod) bool
}

// Revision returns Stable or Desired by its name.
func (o Plan) Revision(name string) Revision {
	if name == o.Stable.Name {
		return o.Stable
	}
	return o.Desired
}

// Controls make the changes that differ between kinds. Each can be repeated from any point, and fails with
// a conflict if the objects are no longer as they were read.
type Controls interface {
	// Apply carries out a pass's orders: it directs what new pods get, and removes the pods that are to go.
	Apply(ctx context.Context, plan Plan) error
	// Finish makes the workload's controller see that every pod has its template.
	Finish(ctx context.Context) error
	// RemoveHoldMarks removes what a hold left on the workload's other objects.
	RemoveHoldMarks(ctx context.Context) error
	// DropFromHistory removes a template that no pod runs from the workload's own history.
	DropFromHistory(ctx context.Context, template *corev1.PodTemplateSpec) error
	// KeepTemplateOffPods leaves a held workload such that its template reaches no pod until the user says so.
	KeepTemplateOffPods(ctx context.Context, plan Plan) error
}
