// Package deployment moves the pods of a held Deployment, by changing its ReplicaSets. During a hold, admission lets
// only Refit resize them.
//
// To replace pods, Refit shrinks one ReplicaSet and grows another (replace.go). An in-place update keeps all pods in
// one ReplicaSet, and gives it the new template at the end (inplace.go). Moving an updated pod to another ReplicaSet
// would take several writes, and race with the controllers of both.
package deployment

import (
	"cmp"
	"slices"
	"strconv"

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

// State describes the Deployment in the terms that all kinds of workload share.
func (d Deployment) State() target.State {
	state := target.State{
		Workload:         workload.Of(d.Object),
		PreviousTemplate: d.previousTemplate(),
		// A Deployment knows a pod's revision by its ReplicaSet, and not by a label that Refit could change.
		Labels: func(*corev1.PodTemplateSpec) map[string]string { return nil },
	}
	active := d.active()
	if len(active) == 1 {
		state.Base = workload.TemplateOf(active[0])
	}
	for _, replicaSet := range active {
		upToDate := hasTemplate(replicaSet, state.Template)
		failure := createFailure(replicaSet)
		state.Outdated = state.Outdated || !upToDate
		state.CreateFailure = cmp.Or(state.CreateFailure, failure)
		state.TemplateRefused = state.TemplateRefused || (failure != "" && upToDate)
	}
	d.addPods(&state, active)

	recreating := state.Strategy.Recreate && len(active) == 0 && state.Terminating > 0
	state.Replacing = state.Replacing || len(active) > 1 || slices.ContainsFunc(active, hasExtraPod) || recreating
	state.ControllerCaughtUp = d.controllerCaughtUp(state)
	return state
}

// addPods adds the Deployment's pods to state. active lists the ReplicaSets that have replicas.
func (d Deployment) addPods(state *target.State, active []*appsv1.ReplicaSet) {
	templates := map[types.UID]*corev1.PodTemplateSpec{}
	for _, replicaSet := range d.ReplicaSets {
		templates[replicaSet.UID] = workload.TemplateOf(replicaSet)
	}
	current := d.replicaSetFor(state.Template)
	for _, pod := range d.Pods {
		if !podhealth.Active(pod) {
			if pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
				state.Terminating++
			}
			continue
		}
		owner := ownerOf(pod)
		misplaced := len(active) > 1 && (current == nil || owner != current.UID)
		state.Pods = append(state.Pods, target.Pod{Pod: pod, Template: templates[owner], Misplaced: misplaced})
		// A pod whose ReplicaSet has been scaled to zero is about to be deleted, so a replacement is in progress.
		if !slices.ContainsFunc(active, func(r *appsv1.ReplicaSet) bool { return r.UID == owner }) {
			state.Replacing = true
		}
	}
}

// controllerCaughtUp reports whether the Deployment controller would change nothing if the hold were lifted now.
func (d Deployment) controllerCaughtUp(state target.State) bool {
	marked := func(replicaSet *appsv1.ReplicaSet) bool { return revisionMark(replicaSet) != "" }
	oneReplicaSet := len(d.active()) <= 1 && len(d.duplicates()) == 0
	allUpdated := !state.Outdated && state.Status.Updated == state.Status.Pods
	return oneReplicaSet && allUpdated && !slices.ContainsFunc(d.ReplicaSets, marked)
}

// active lists the ReplicaSets that have replicas.
func (d Deployment) active() []*appsv1.ReplicaSet {
	return slices.DeleteFunc(
		slices.Clone(d.ReplicaSets),
		func(replicaSet *appsv1.ReplicaSet) bool { return size(replicaSet) == 0 },
	)
}

// replicaSetFor returns the ReplicaSet that has a template, or nil. If several do, it returns the largest, and among
// equals the oldest, which is the one that the Deployment controller would use.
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

// duplicates lists the empty ReplicaSets that have the Deployment's template, if another with that template has the
// pods. The Deployment controller treats the oldest of them as current, and would move every pod to it. See
// FindNewReplicaSet in
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/deployment/util/deployment_util.go
func (d Deployment) duplicates() []*appsv1.ReplicaSet {
	current := d.replicaSetFor(&d.Object.Spec.Template)
	if current == nil || size(current) == 0 || revisionMark(current) != "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.ReplicaSets), func(other *appsv1.ReplicaSet) bool {
		return size(other) > 0 || !hasTemplate(other, &d.Object.Spec.Template)
	})
}

// previousTemplate returns the template that served before the Deployment's present one, or nil. It is that of the
// ReplicaSet with the most available pods, among those with another template.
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

// hasExtraPod reports whether a replacement has made a ReplicaSet larger than its Deployment was at the time. The
// replacement has to go on until it has drained a pod. An in-place update would only shrink the ReplicaSet, and a
// serving pod would be deleted.
func hasExtraPod(replicaSet *appsv1.ReplicaSet) bool {
	desired, err := strconv.Atoi(replicaSet.Annotations[workload.DesiredReplicasAnnotation])
	return err == nil && size(replicaSet) > desired
}

// revisionMark returns the revision annotation in a ReplicaSet's template, or "". See keepOneReplicaSet.
func revisionMark(replicaSet *appsv1.ReplicaSet) string {
	return replicaSet.Spec.Template.Annotations[refit.RevisionAnnotation]
}

func ownerOf(pod *corev1.Pod) types.UID {
	return ptr.Deref(metav1.GetControllerOfNoCopy(pod), metav1.OwnerReference{}).UID
}
