package rules

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// replacing reports whether the user has changed more than images and resources, so that the change needs new pods.
func (r *replay) replacing() bool {
	return r.version > r.Start &&
		!equality.Semantic.DeepEqual(fixedPart(&r.found.template.Spec), fixedPart(&r.workload.template.Spec))
}

// createdByMistakeOfKubernetes reports whether Kubernetes' own controller has created a pod too many, as it would
// without Refit. It removes that pod again by itself. Refit's own pods have no generateName, and are never excused.
func (r *replay) createdByMistakeOfKubernetes(created *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(created)
	if owner == nil || created.GenerateName == "" || r.version <= r.Start {
		return false
	}
	// A ReplicaSet repeats a creation to which it got no response.
	if size, isReplicaSet := r.replicaSetSizes[owner.UID]; isReplicaSet {
		inReplicaSet := func(p *pod) bool {
			controller := metav1.GetControllerOfNoCopy(p)
			return p.DeletionTimestamp == nil && controller != nil && controller.UID == owner.UID
		}
		return r.APIServerKilled && r.count(inReplicaSet) > size
	}
	// A controller may see that its pods were orphaned before it sees that its workload is being deleted.
	return owner.UID == r.workload.GetUID() && r.workload.GetDeletionTimestamp() != nil
}

// checkNewPod checks that a new pod is within maxSurge, and was made from exactly one revision.
func (r *replay) checkNewPod(created *pod) {
	if r.version <= r.Start {
		return
	}
	r.created++
	pods := r.count(func(p *pod) bool { return p.DeletionTimestamp == nil })
	w := r.workload
	// A DaemonSet stops counting a node that is lost, although that node keeps its pod.
	if _, isDaemonSet := w.Object.(*appsv1.DaemonSet); isDaemonSet {
		w.replicas = max(w.replicas, r.found.replicas)
	}
	if pods > w.replicas+w.maxSurge {
		r.report(Budgets, "with %s there are %d pods, for %d replicas and a maxSurge of %d",
			created.Name, pods, w.replicas, w.maxSurge)
	}
	if r.replacing() && !r.matchesATemplate(created) {
		r.report(NeedsVerdict, "%s has the images and variables of no revision", created.Name)
	}
}

// matchesATemplate reports whether a pod's containers are those of a new pod, from one of the workload's templates.
func (r *replay) matchesATemplate(p *pod) bool {
	same := func(a, b corev1.Container) bool { return a.Image == b.Image && sameSettings(a, b) }
	return slices.ContainsFunc(r.templates, func(template corev1.PodTemplateSpec) bool {
		return hasContainers(p, template, same)
	})
}

func hasContainers(p *pod, template corev1.PodTemplateSpec, same func(a, b corev1.Container) bool) bool {
	for _, want := range template.Spec.Containers {
		if !slices.ContainsFunc(p.Spec.Containers, func(got corev1.Container) bool { return same(got, want) }) {
			return false
		}
	}
	return true
}

func sameSettings(a, b corev1.Container) bool {
	return a.Name == b.Name && equality.Semantic.DeepEqual(a.Env, b.Env) &&
		equality.Semantic.DeepEqual(a.Resources, b.Resources)
}

// checkMaxUnavailable checks that taking a pod down to replace it kept within the workload's maxUnavailable.
func (r *replay) checkMaxUnavailable(taken *pod) {
	if w, left := r.workload, r.count((*pod).serving); r.replacing() && left < w.replicas-w.maxUnavailable {
		r.report(Budgets, "taking %s left %d pods, for %d replicas and a maxUnavailable of %d",
			taken.Name, left, w.replicas, w.maxUnavailable)
	}
}
