package holding

import (
	"strconv"

	"gomodules.xyz/jsonpatch/v2"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"refit.dev/services/injector/internal/edit"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/workload"
)

// ReplicaSet answers a write to a ReplicaSet by anyone but Refit. old is nil on creation.
// While its Deployment is held, a new ReplicaSet gets no replicas, and any other keeps those that it has.
func ReplicaSet(old, next *appsv1.ReplicaSet, deployment metav1.Object) (patch edit.Patch) {
	if !hold.Held(deployment) {
		if workload.HoldHasEnded(next, deployment) {
			patch.RemoveKey(edit.Labels, next.Labels, refit.HeldLabel)
			patch.RemoveKey(edit.Annotations, next.Annotations, refit.HoldAnnotation)
		}
		return patch
	}
	replicas, generation := int32(0), strconv.FormatInt(deployment.GetGeneration()-1, 10)
	if old != nil {
		replicas = ptr.Deref(old.Spec.Replicas, 1)
	}
	if !metav1.HasLabel(next.ObjectMeta, refit.HeldLabel) {
		patch.SetKeys(edit.Labels, &next.Labels, map[string]string{refit.HeldLabel: generation})
	}
	if ptr.Deref(next.Spec.Replicas, 1) != replicas {
		patch = append(patch, jsonpatch.NewOperation("add", "/spec/replicas", replicas))
	}
	return patch
}

// ReplicaSetStatus keeps back the observedGeneration of the ReplicaSet that has a held Deployment's template.
//
// Helm's legacy wait reads no conditions. It takes a Deployment for ready once that ReplicaSet has
// replicas - maxUnavailable ready pods, which may be none at all, or the pods of a rejected revision.
func ReplicaSetStatus(next *appsv1.ReplicaSet) (patch edit.Patch) {
	observed := &next.Status.ObservedGeneration
	edit.Set(&patch, "/status/observedGeneration", observed, min(*observed, next.Generation-1))
	return patch
}
