package workload

import (
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// DesiredReplicasAnnotation is the Deployment's size when the ReplicaSet was last scaled. While the two differ, the
// Deployment's controller only scales, and makes no ReplicaSet for a new template.
const DesiredReplicasAnnotation = "deployment.kubernetes.io/desired-replicas"

// TemplateOf returns a ReplicaSet's template as its Deployment had it.
func TemplateOf(replicaSet *appsv1.ReplicaSet) *corev1.PodTemplateSpec {
	template := replicaSet.Spec.Template.DeepCopy()
	delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	delete(template.Annotations, refit.RevisionAnnotation)
	return template
}

// HoldHasEnded reports whether a ReplicaSet's marks of a hold are left over, given a Deployment that is not held.
// Admission labels ReplicaSets just before the write that begins a hold is stored. Until the Deployment's
// generation has moved on, that write may still come, and removing the label would let its controller scale them.
func HoldHasEnded(replicaSet, deployment metav1.Object) bool {
	labelledAt, _ := strconv.ParseInt(replicaSet.GetLabels()[refit.HeldLabel], 10, 64)
	return labelledAt != deployment.GetGeneration()
}
