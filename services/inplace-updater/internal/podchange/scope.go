package podchange

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"refit.dev/shared/podupdate"
	"refit.dev/shared/templatediff"
)

// scope is the set of a pod's fields that an update may change. Fields outside it stay as admission or other
// controllers have set them.
//
// It has no values. Those always come from the new revision's template, so a pod that is half-way to some other
// revision needs no special case.
type scope struct {
	images sets.Set[string]
	sizes  sets.Set[size]
	keys   sets.Set[templatediff.Key]
}

// size is one request or limit of one container.
type size struct {
	container string
	limit     bool
	resource  corev1.ResourceName
}

func newScope() scope {
	return scope{images: sets.New[string](), sizes: sets.New[size](), keys: sets.New[templatediff.Key]()}
}

func (s scope) addDiff(diff templatediff.Diff) {
	s.images.Insert(slices.Collect(maps.Keys(diff.Images))...)
	s.keys.Insert(diff.Keys...)
	for name, resources := range diff.Resources {
		s.addSizes(name, resources)
	}
}

func (s scope) addSizes(container string, resources corev1.ResourceRequirements) {
	for resource := range resources.Requests {
		s.sizes.Insert(size{container, false, resource})
	}
	for resource := range resources.Limits {
		s.sizes.Insert(size{container, true, resource})
	}
}

// addTemplate adds every field of a template that can change in place, for a pod whose present revision is not known.
func (s scope) addTemplate(template *corev1.PodTemplateSpec, rules templatediff.AnnotationRules) {
	for _, container := range LongRunning(template) {
		s.images.Insert(container.Name)
		s.addSizes(container.Name, container.Resources)
		s.addSizes(container.Name, corev1.ResourceRequirements{Requests: container.Resources.Limits})
	}
	for _, key := range templatediff.Keys(template) {
		if !key.Fixed(&template.Spec, rules) {
			s.keys.Insert(key)
		}
	}
}

// addBatch adds the fields of a batch that an earlier update did not get to.
func (s scope) addBatch(
	batches podupdate.Remainder,
	template *corev1.PodTemplateSpec,
	rules templatediff.AnnotationRules,
) {
	s.addDiff(templatediff.Diff{Images: batches.Images, Resources: batches.Resources})
	for _, meta := range batches.Metadata {
		for _, key := range templatediff.KeysOf(meta.Labels, meta.Annotations) {
			if !key.Fixed(&template.Spec, rules) {
				s.keys.Insert(key)
			}
		}
	}
}

// resize returns the requests and limits in scope in which have differs from want. As in Kubernetes, a missing request
// defaults to the limit.
func (s scope) resize(have, want *corev1.Container) corev1.ResourceRequirements {
	change := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	for _, resource := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		limit, limited := want.Resources.Limits[resource]
		request, requested := want.Resources.Requests[resource]
		if !requested {
			request, requested = limit, limited
		}
		if limited && s.sizes.Has(size{want.Name, true, resource}) && !limit.Equal(have.Resources.Limits[resource]) {
			change.Limits[resource] = limit
		}
		if requested && s.sizes.Has(size{want.Name, false, resource}) && !request.Equal(have.Resources.Requests[resource]) {
			change.Requests[resource] = request
		}
	}
	return change
}
