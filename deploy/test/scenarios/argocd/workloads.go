package argocd

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// WorkloadHealth is the health that Argo CD gives a Deployment, StatefulSet or DaemonSet with no settings at all.
// The rules are restated from https://github.com/argoproj/gitops-engine/tree/master/pkg/health, since that package
// imports k8s.io/kubernetes and so cannot be a dependency.
func WorkloadHealth(workload client.Object) string {
	var observed int64
	var out bool
	switch w := workload.(type) {
	case *appsv1.Deployment:
		if w.Spec.Paused {
			return "Suspended"
		}
		status := w.Status
		for _, condition := range status.Conditions {
			if condition.Reason == "ProgressDeadlineExceeded" && status.ObservedGeneration >= w.Generation {
				return "Degraded"
			}
		}
		observed = status.ObservedGeneration
		out = status.UpdatedReplicas >= max(*w.Spec.Replicas, status.Replicas) &&
			status.AvailableReplicas >= status.UpdatedReplicas
	case *appsv1.StatefulSet:
		observed, out = w.Status.ObservedGeneration, w.Status.ReadyReplicas >= *w.Spec.Replicas && statefulSetUpdated(w)
	case *appsv1.DaemonSet:
		wanted := w.Status.DesiredNumberScheduled
		observed = w.Status.ObservedGeneration
		out = w.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType ||
			(w.Status.UpdatedNumberScheduled >= wanted && w.Status.NumberAvailable >= wanted)
	}
	if out && observed >= workload.GetGeneration() {
		return "Healthy"
	}
	return "Progressing"
}

func statefulSetUpdated(set *appsv1.StatefulSet) bool {
	switch strategy := set.Spec.UpdateStrategy; {
	case strategy.RollingUpdate != nil:
		return set.Status.UpdatedReplicas >= *set.Spec.Replicas-ptr.Deref(strategy.RollingUpdate.Partition, 0)
	case strategy.Type == appsv1.OnDeleteStatefulSetStrategyType:
		return true
	default:
		return set.Status.UpdateRevision == set.Status.CurrentRevision
	}
}
