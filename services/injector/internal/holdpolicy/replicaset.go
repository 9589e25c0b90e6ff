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

// ReplicaSet admits a write to a Deployment's ReplicaSet by anyone but Refit. old is nil on creation.
//
// While the Deployment is held, a new ReplicaSet gets no replicas, and an existing one keeps its size. The write is
// changed and not refused, because after an error the Deployment controller would not go on to write the Deployment's
// status.
func ReplicaSet(old, next *appsv1.ReplicaSet, deployment *appsv1.Deployment) (o Outcome) {
	switch {
	case hold.Held(deployment):
		o.keepSize(old, next, deployment)
	// The hold has just been replaced by a pause, and the Deployment controller is still acting on a stale cache.
	case deployment.Spec.Paused && !scalesWhilePaused(old, next, deployment):
		o.Refusal = "Deployment " + deployment.Name + " is paused, and its template must not reach its pods"
	// The hold was lifted, and the ReplicaSet still has its label. Remove that, so later writes skip this webhook.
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
	if size(next) == size(old) {
		return
	}
	o.Patch = append(o.Patch, jsonpatch.NewOperation("add", "/spec/replicas", size(old)))
	if old == nil {
		return
	}
	// The annotation has to stay with the size. inplace-updater would otherwise take a scale-down for an extra pod of
	// its own, and replace pods that it could update in place.
	if desired, found := old.Annotations[workload.DesiredReplicasAnnotation]; found {
		o.Patch.SetKeys(
			mutation.Annotations,
			&next.Annotations,
			map[string]string{workload.DesiredReplicasAnnotation: desired},
		)
	}
}

// scalesWhilePaused reports whether the Deployment controller could make this write for a paused Deployment. It then
// creates no ReplicaSet, and resizes one only to follow a change of the Deployment's replicas.
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/deployment/sync.go
func scalesWhilePaused(old, next *appsv1.ReplicaSet, deployment *appsv1.Deployment) bool {
	if old == nil {
		return false
	}
	wanted := strconv.Itoa(int(ptr.Deref(deployment.Spec.Replicas, 1)))
	deploymentScaled := old.Annotations[workload.DesiredReplicasAnnotation] != wanted
	return size(next) == size(old) || deploymentScaled || strconv.Itoa(int(size(next))) == wanted
}

// size is zero for a ReplicaSet that does not exist yet.
func size(replicaSet *appsv1.ReplicaSet) int32 {
	if replicaSet == nil {
		return 0
	}
	return ptr.Deref(replicaSet.Spec.Replicas, 1)
}

// ReplicaSetStatus admits a status write to the ReplicaSet that has a held Deployment's template. It keeps
// observedGeneration below the generation, so that Helm goes on waiting.
//
// Helm's legacy wait reads no conditions. It treats a Deployment as ready once that ReplicaSet has replicas -
// maxUnavailable ready pods, which may be none at all, or may be the pods of a rejected revision.
func ReplicaSetStatus(next *appsv1.ReplicaSet) (patch mutation.Patch) {
	observed := &next.Status.ObservedGeneration
	mutation.Set(&patch, "/status/observedGeneration", observed, min(*observed, next.Generation-1))
	return patch
}
