package autorollout

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/gatelabel"
	"refit.dev/shared/workload"
)

// newRollout copies none of the workload's labels or annotations. Helm, Argo CD and Flux find
// their objects by those, and would prune the rollout or report it as out of sync.
func newRollout(namespace string, target refit.TargetReference) *refit.InPlaceRollout {
	name := gatelabel.RolloutName(target.Kind, target.Name)
	return &refit.InPlaceRollout{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace,
			Name:      name,
			Labels:    map[string]string{gatelabel.GeneratedLabel: name},
		},
		Spec: refit.InPlaceRolloutSpec{TargetRef: target},
	}
}

// withDesiredFields returns a copy of rollout with the fields that this controller owns. The other fields are left to
// the user, so that a generated rollout can be paused and steered like any other.
func withDesiredFields(
	rollout *refit.InPlaceRollout,
	object client.Object,
	gate refit.GateReference,
) *refit.InPlaceRollout {
	target := workload.Of(object)
	desired := rollout.DeepCopy()
	desired.Spec.GateRef = &gate
	// With OnDelete, the user or an operator chooses when each pod restarts. An in-place update would not wait for
	// that, so the pods are replaced.
	desired.Spec.Policy = ""
	if target.Strategy.OnDelete {
		desired.Spec.Policy = refit.Replace
	}
	desired.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: appsv1.SchemeGroupVersion.String(),
		Kind:       target.Kind,
		Name:       target.GetName(),
		UID:        target.GetUID(),
	}}
	selector := metav1.FormatLabelSelector(target.Selector)
	metav1.SetMetaDataAnnotation(&desired.ObjectMeta, gatelabel.PodSelectorAnnotation, selector)
	return desired
}
