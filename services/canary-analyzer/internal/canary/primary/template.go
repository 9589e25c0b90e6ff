package primary

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"refit.dev/services/canary-analyzer/internal/canary/configs"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// UsersTemplate returns a target's template as its user wrote it. A DaemonSet cannot be scaled to zero, so between
// runs it has a node selector that matches no node, and that must not count as a new revision.
func UsersTemplate(template *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	users := template.DeepCopy()
	delete(users.Spec.NodeSelector, flagger.ParkingLabel)
	return users
}

// Template returns the primary's template for a revision. It is the same every time, so writing it again restarts no
// pod.
func (i Identity) Template(canary string, revision Revision) *corev1.PodTemplateSpec {
	template := revision.Template.DeepCopy()
	template.Labels = i.PrimaryLabels(template.Labels)
	replaced := labels.Set{}
	for key, value := range template.Labels {
		if targets, found := revision.Template.Labels[key]; found && targets != value {
			replaced[key] = targets
			renameInPlacement(&template.Spec, key, targets, value)
		}
	}
	template.Annotations = withoutFlux(template.Annotations)
	if len(replaced) > 0 {
		metav1.SetMetaDataAnnotation(&template.ObjectMeta, refit.TargetLabelsAnnotation, replaced.String())
	}
	configs.UseCopies(&template.Spec, canary, revision.Configs, revision.Absent)
	return template
}

// SourceTemplate is the reverse of Template, for adopting a primary that exists already. It returns the target's
// template as it was when the primary was made, and the names of the config copies that the primary reads.
func (i Identity) SourceTemplate(
	primary, target *corev1.PodTemplateSpec,
	rules Rules,
	targetName string,
) (source *corev1.PodTemplateSpec, copies map[string]string) {
	source = primary.DeepCopy()
	copies = configs.UseOriginals(&source.Spec, &target.Spec)
	source.Labels = labels.Merge(source.Labels, i.Label(""))
	delete(source.Annotations, "flagger-id")
	delete(source.Annotations, refit.TargetLabelsAnnotation)
	renameInPlacement(&source.Spec, i.Key, i.Value+flagger.PrimarySuffix, i.Value)
	// Flagger renames values that equal the target's name instead, under any of the selector labels.
	for _, key := range rules.SelectorLabels {
		renameInPlacement(&source.Spec, key, targetName+flagger.PrimarySuffix, targetName)
	}
	// Differences that copying or a restart caused must not start a run.
	if equality.Semantic.DeepEqual(withoutIncidentalMetadata(source), withoutIncidentalMetadata(target)) {
		return target, copies
	}
	return source, copies
}

func withoutIncidentalMetadata(template *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	template = template.DeepCopy()
	template.Labels = withoutFlux(template.Labels)
	template.Annotations = withoutFlux(template.Annotations)
	delete(template.Annotations, "kubectl.kubernetes.io/restartedAt")
	return template
}

// renameInPlacement changes a label's value in a pod's affinities and spread constraints. Otherwise the primary's pods
// would be spread by where the target's pods are, and there usually are none.
func renameInPlacement(spec *corev1.PodSpec, key, from, to string) {
	for _, selector := range placementSelectors(spec) {
		if selector.MatchLabels[key] == from {
			selector.MatchLabels[key] = to
		}
		for _, term := range selector.MatchExpressions {
			if i := slices.Index(term.Values, from); i >= 0 && term.Key == key {
				term.Values[i] = to
			}
		}
	}
}

func placementSelectors(spec *corev1.PodSpec) []*metav1.LabelSelector {
	var selectors []*metav1.LabelSelector
	for _, constraint := range spec.TopologySpreadConstraints {
		selectors = append(selectors, constraint.LabelSelector)
	}
	affinity := ptr.Deref(spec.Affinity, corev1.Affinity{})
	together := ptr.Deref(affinity.PodAffinity, corev1.PodAffinity{})
	apart := corev1.PodAffinity(ptr.Deref(affinity.PodAntiAffinity, corev1.PodAntiAffinity{}))
	for _, terms := range []corev1.PodAffinity{together, apart} {
		for _, term := range terms.RequiredDuringSchedulingIgnoredDuringExecution {
			selectors = append(selectors, term.LabelSelector)
		}
		for _, term := range terms.PreferredDuringSchedulingIgnoredDuringExecution {
			selectors = append(selectors, term.PodAffinityTerm.LabelSelector)
		}
	}
	return slices.DeleteFunc(selectors, func(selector *metav1.LabelSelector) bool { return selector == nil })
}
