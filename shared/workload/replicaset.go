package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// DesiredReplicasAnnotation on a ReplicaSet is its Deployment's spec.replicas when the ReplicaSet was last scaled.
// While the two differ, the Deployment controller only scales, and creates no ReplicaSet for a new template. See
// isScalingEvent in
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/deployment/sync.go
const DesiredReplicasAnnotation = "deployment.kubernetes.io/desired-replicas"

// TemplateOf returns a ReplicaSet's template without what the Deployment controller and Refit add to it, so that it can
// be compared with the Deployment's template.
func TemplateOf(replicaSet *appsv1.ReplicaSet) *corev1.PodTemplateSpec {
	template := replicaSet.Spec.Template.DeepCopy()
	delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	delete(template.Annotations, refit.RevisionAnnotation)
	return template
}
