// Package deployment moves a held Deployment's pods by changing its ReplicaSets.
//
// During a hold, admission lets only Refit change their sizes. Replacing pods is a matter of those sizes.
// An in-place update keeps one ReplicaSet, since moving a pod to another takes several writes and races with
// both. Once its pods have the new template, that ReplicaSet is given the template too.
package deployment

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"refit.dev/services/inplace-updater/internal/target"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/workload"
)

// Deployment is a Deployment with its ReplicaSets and their pods.
type Deployment struct {
	Object      *appsv1.Deployment
	ReplicaSets []*appsv1.ReplicaSet
	// Pods includes those that are terminating.
	Pods []*corev1.Pod
}

// State describes the Deployment.
func (d Deployment) State() target.State {
	state := target.State{
		Workload: workload.Of(d.Object), PreviousTemplate: d.previousTemplate(),
		Labels: func(*corev1.PodTemplateSpec) map[string]string { return nil },
	}
	active := d.active()
	if len(active) == 1 {
		state.Base = workload.TemplateOf(active[0])
	}
	for _, replicaSet := range active {
		state.Outdated = state.Outdated || !hasTemplate(replicaSet, state.Template)
		state.CreateFailure = cmp.Or(state.CreateFailure, createFailure(replicaSet))
		state.TemplateRefused = state.TemplateRefused ||
			(createFailure(replicaSet) != "" && hasTemplate(replicaSet, state.Template))
	}
	templates := map[types.UID]*corev1.PodTemplateSpec{}
	for _, replicaSet := range d.ReplicaSets {
		templates[replicaSet.UID] = workload.TemplateOf(replicaSet)
	}
	current := d.replicaSetFor(state.Template)
	for _, pod := range d.Pods {
		switch owner := ownerOf(pod); {
		case podhealth.Active(pod):
			misplaced := len(active) > 1 && (current == nil || owner != current.UID)
			state.Pods = append(state.Pods, target.Pod{Pod: pod, Template: templates[owner], Misplaced: misplaced})
			// Its ReplicaSet has been scaled to nothing, and has yet to delete it.
			state.Replacing = state.Replacing ||
				!slices.ContainsFunc(active, func(r *appsv1.ReplicaSet) bool { return r.UID == owner })
		case pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed:
			state.Terminating++
		}
	}
	recreating := state.Strategy.Recreate && len(active) == 0 && state.Terminating > 0
	state.Replacing = state.Replacing || len(active) > 1 || recreating
	state.ControllerCaughtUp = d.controllerCaughtUp(state)
	return state
}

func (d Deployment) controllerCaughtUp(state target.State) bool {
	marked := slices.ContainsFunc(
		d.ReplicaSets,
		func(replicaSet *appsv1.ReplicaSet) bool { return revisionMark(replicaSet) != "" },
	)
	return !marked && !state.Outdated && len(d.active()) <= 1 && len(d.duplicates()) == 0 &&
		state.Status.Updated == state.Status.Pods
}

// active lists the ReplicaSets that have replicas.
func (d Deployment) active() []*appsv1.ReplicaSet {
	return slices.DeleteFunc(
		slices.Clone(d.ReplicaSets),
		func(replicaSet *appsv1.ReplicaSet) bool { return size(replicaSet) == 0 },
	)
}

// replicaSetFor returns the ReplicaSet that makes the pods of a template, or nil. Of several that have the template, it is
// the largest, and then the oldest, which is the one that the Deployment's controller would use.
func (d Deployment) replicaSetFor(template *corev1.PodTemplateSpec) *appsv1.ReplicaSet {
	matching := slices.DeleteFunc(
		slices.Clone(d.ReplicaSets),
		func(replicaSet *appsv1.ReplicaSet) bool { return !hasTemplate(replicaSet, template) },
	)
	if len(matching) == 0 {
		return nil
	}
	return slices.MinFunc(matching, func(a, b *appsv1.ReplicaSet) int {
		return cmp.Or(
			cmp.Compare(size(b), size(a)),
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
			cmp.Compare(a.Name, b.Name),
		)
	})
}

// duplicates lists the empty ReplicaSets that have the Deployment's template beside the one with its pods.
// The controller takes the oldest of them all for current, and would move every pod to it.
func (d Deployment) duplicates() []*appsv1.ReplicaSet {
	current := d.replicaSetFor(&d.Object.Spec.Template)
	if current == nil || size(current) == 0 || revisionMark(current) != "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.ReplicaSets), func(other *appsv1.ReplicaSet) bool {
		return size(other) > 0 || !hasTemplate(other, &d.Object.Spec.Template)
	})
}

// previousTemplate returns the template of the ReplicaSet with the most available pods, among those with another
// template than the Deployment's.
func (d Deployment) previousTemplate() *corev1.PodTemplateSpec {
	others := slices.DeleteFunc(
		d.active(),
		func(replicaSet *appsv1.ReplicaSet) bool { return hasTemplate(replicaSet, &d.Object.Spec.Template) },
	)
	if len(others) == 0 {
		return nil
	}
	return workload.TemplateOf(slices.MaxFunc(others, func(a, b *appsv1.ReplicaSet) int {
		return cmp.Or(cmp.Compare(a.Status.AvailableReplicas, b.Status.AvailableReplicas), cmp.Compare(a.Name, b.Name))
	}))
}

func createFailure(replicaSet *appsv1.ReplicaSet) string {
	for _, condition := range replicaSet.Status.Conditions {
		if condition.Type == appsv1.ReplicaSetReplicaFailure && condition.Status == corev1.ConditionTrue &&
			condition.Reason == "FailedCreate" {
			return condition.Message
		}
	}
	return ""
}

func hasTemplate(replicaSet *appsv1.ReplicaSet, template *corev1.PodTemplateSpec) bool {
	return equality.Semantic.DeepEqual(workload.TemplateOf(replicaSet), template)
}

func size(replicaSet *appsv1.ReplicaSet) int { return int(ptr.Deref(replicaSet.Spec.Replicas, 1)) }

// revisionMark returns the revision that a ReplicaSet writes on each pod that it creates, if it does.
func revisionMark(replicaSet *appsv1.ReplicaSet) string {
	return replicaSet.Spec.Template.Annotations[refit.RevisionAnnotation]
}

func ownerOf(pod *corev1.Pod) types.UID {
	return ptr.Deref(metav1.GetControllerOfNoCopy(pod), metav1.OwnerReference{}).UID
}
