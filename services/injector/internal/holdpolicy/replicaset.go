package holdpolicy

import (
	"strconv"

	"gomodules.xyz/jsonpatch/v2"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"refit.dev/services/injector/internal/mutation"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/workload"
)

// ReplicaSet answers a write to a ReplicaSet by anyone but Refit. old is nil on creation.
// While its Deployment is held, a new ReplicaSet gets no replicas, and any other keeps those that it has.
func ReplicaSet(old, next *appsv1.ReplicaSet, deployment *appsv1.Deployment) (o Outcome) {
	switch {
	case hold.Held(deployment):
		o.keepSize(old, next, deployment)
	// Its hold has just given way to a pause, and its controller has yet to see that.
	case deployment.Spec.Paused && !scalesWhilePaused(old, next, deployment):
		o.Refusal = "Deployment " + deployment.Name + " is paused, and its template must not reach its pods"
	case hold.MayUnmark(next, deployment):
		o.Patch.RemoveKey(mutation.Labels, next.Labels, refit.HeldLabel)
		o.Patch.RemoveKey(mutation.Annotations, next.Annotations, refit.HoldAnnotation)
	}
	return o
}

func (o *Outcome) keepSize(old, next *appsv1.ReplicaSet, deployment *appsv1.Deployment) {
	if !metav1.HasLabel(next.ObjectMeta, refit.HeldLabel) {
		o.Patch.SetKeys(
			mutation.Labels,
			&next.Labels,
			map[string]string{refit.HeldLabel: strconv.FormatInt(deployment.Generation-1, 10)},
		)
	}
	if size(next) != size(old) {
		o.Patch = append(o.Patch, jsonpatch.NewOperation("add", "/spec/replicas", size(old)))
	}
}

// scalesWhilePaused reports whether a write is one that the controller of a paused Deployment could make. It creates
// no ReplicaSet, and resizes one only to follow a change of the Deployment's replicas.
func scalesWhilePaused(old, next *appsv1.ReplicaSet, deployment *appsv1.Deployment) bool {
	if old == nil {
		return false
	}
	wanted := strconv.Itoa(int(ptr.Deref(deployment.Spec.Replicas, 1)))
	return size(next) == size(old) || old.Annotations[workload.DesiredReplicasAnnotation] != wanted ||
		strconv.Itoa(int(size(next))) == wanted
}

// size is zero for a ReplicaSet that does not exist yet.
func size(replicaSet *appsv1.ReplicaSet) int32 {
	if replicaSet == nil {
		return 0
	}
	return ptr.Deref(replicaSet.Spec.Replicas, 1)
}

// ReplicaSetStatus keeps back the observedGeneration of the ReplicaSet that has a held Deployment's template.
//
// Helm's legacy wait reads no conditions. It takes a Deployment for ready once that ReplicaSet has
// replicas - maxUnavailable ready pods, which may be none at all, or the pods of a rejected revision.
func ReplicaSetStatus(next *appsv1.ReplicaSet) (patch mutation.Patch) {
	observed := &next.Status.ObservedGeneration
	mutation.Set(&patch, "/status/observedGeneration", observed, min(*observed, next.Generation-1))
	return patch
}
