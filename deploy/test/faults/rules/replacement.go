package rules

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// replacing reports whether the user has changed more than images, so that the change needs new pods.
func (r *replay) replacing() bool {
	return r.version > r.Start &&
		!equality.Semantic.DeepEqual(fixedPart(&r.found.template.Spec), fixedPart(&r.workload.template.Spec))
}

// checkNewPod checks that a new pod is within maxSurge, and was made from exactly one revision.
func (r *replay) checkNewPod(created *pod) {
	if r.version <= r.Start {
		return
	}
	r.created++
	pods := r.count(func(p *pod) bool { return p.DeletionTimestamp == nil })
	if w := r.workload; pods > w.replicas+w.maxSurge {
		r.report(Budgets, "with %s there are %d pods, for %d replicas and a maxSurge of %d",
			created.Name, pods, w.replicas, w.maxSurge)
	}
	// The other checks tell revisions apart by image alone, so they would miss a pod that has the stable image and
	// the candidate's environment variables.
	if r.replacing() && !madeFrom(created, r.found.template) && !madeFrom(created, r.workload.template) {
		r.report(NeedsVerdict, "%s has the images and variables of neither revision", created.Name)
	}
}

func madeFrom(p *pod, template corev1.PodTemplateSpec) bool {
	for _, want := range template.Spec.Containers {
		if !slices.ContainsFunc(p.Spec.Containers, func(got corev1.Container) bool {
			return got.Image == want.Image && equality.Semantic.DeepEqual(got.Env, want.Env)
		}) {
			return false
		}
	}
	return true
}

// checkMaxUnavailable checks that taking a pod down to replace it kept within the workload's maxUnavailable.
func (r *replay) checkMaxUnavailable(taken *pod) {
	if w, left := r.workload, r.count((*pod).serving); r.replacing() && left < w.replicas-w.maxUnavailable {
		r.report(Budgets, "taking %s left %d pods, for %d replicas and a maxUnavailable of %d",
			taken.Name, left, w.replicas, w.maxUnavailable)
	}
}
