package rollout

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/rollout/assess"
)

// readDesiredReplicas finds out how many pods the workloads with overdue replacements want, since one that was scaled
// down or deleted will never make them. It reads from the API server, because sidecar-upgrader caches no workloads.
func (r *reconciliation) readDesiredReplicas(ctx context.Context) (map[types.UID]int32, error) {
	now := r.cluster.Now
	if now.Sub(r.memory.replicasReadAt) < assess.ReplacementTimeout {
		return nil, nil
	}
	desired := map[types.UID]int32{}
	for _, eviction := range r.input.UnreplacedEvictions() {
		controller := eviction.Controller
		overdue := now.Sub(eviction.At.Time) >= assess.ReplacementTimeout
		if !overdue || controller.APIVersion != appsv1.SchemeGroupVersion.String() {
			continue
		}
		replicas, err := r.desiredReplicasOf(ctx, eviction)
		if err != nil {
			return nil, fmt.Errorf("reading %s %s: %w", controller.Kind, controller.Name, err)
		}
		desired[controller.UID] = replicas
		r.memory.replicasReadAt = now
	}
	return desired, nil
}

func (d *Driver) desiredReplicasOf(ctx context.Context, eviction refit.Eviction) (int32, error) {
	var workload client.Object
	var count func() int32
	switch eviction.Controller.Kind {
	case "ReplicaSet":
		var replicaSet appsv1.ReplicaSet
		workload, count = &replicaSet, func() int32 { return ptr.Deref(replicaSet.Spec.Replicas, 1) }
	case "StatefulSet":
		var statefulSet appsv1.StatefulSet
		workload, count = &statefulSet, func() int32 { return ptr.Deref(statefulSet.Spec.Replicas, 1) }
	case "DaemonSet":
		var daemonSet appsv1.DaemonSet
		workload, count = &daemonSet, func() int32 { return daemonSet.Status.DesiredNumberScheduled }
	default:
		return eviction.Pods, nil
	}
	namespace, _, _ := strings.Cut(eviction.Pod, "/")
	err := d.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: eviction.Controller.Name}, workload)
	if apierrors.IsNotFound(err) || (err == nil && workload.GetUID() != eviction.Controller.UID) {
		return 0, nil
	}
	return count(), err
}
