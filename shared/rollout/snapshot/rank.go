package snapshot

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podhealth"
)

// Rank has what orders a pod by default, so that a sort reads each pod once.
type Rank struct {
	stage    int32
	restarts int32
	// Both times are in Unix seconds.
	readySince int64
	created    int64
	namespace  string
	name       string
}

// How far a pod has started, in the order in which pods are updated.
const (
	unscheduled = iota
	pending
	unknown
	unready
	ready
)

// RankOf ranks a pod.
func RankOf(pod *corev1.Pod) Rank {
	rank := Rank{stage: unready, created: pod.CreationTimestamp.Unix(), namespace: pod.Namespace, name: pod.Name}
	condition := podhealth.Condition(pod, corev1.PodReady)
	switch {
	case pod.Spec.NodeName == "":
		rank.stage = unscheduled
	case pod.Status.Phase == corev1.PodPending:
		rank.stage = pending
	case pod.Status.Phase == corev1.PodUnknown:
		rank.stage = unknown
	case condition != nil && condition.Status == corev1.ConditionTrue:
		rank.stage = ready
		rank.readySince = condition.LastTransitionTime.Unix()
	}
	for i := range pod.Status.ContainerStatuses {
		rank.restarts = max(rank.restarts, pod.Status.ContainerStatuses[i].RestartCount)
	}
	return rank
}

// Compare puts first the pod whose restart costs least: unready before ready, then the most recently ready, the most
// often restarted, and the newest.
func (r *Rank) Compare(other *Rank) int {
	// cmp.Or would compare the names every time, which is most of the cost of sorting a fleet.
	switch {
	case r.stage != other.stage:
		return cmp.Compare(r.stage, other.stage)
	case r.readySince != other.readySince:
		return cmp.Compare(other.readySince, r.readySince)
	case r.restarts != other.restarts:
		return cmp.Compare(other.restarts, r.restarts)
	case r.created != other.created:
		return cmp.Compare(other.created, r.created)
	case r.namespace != other.namespace:
		return cmp.Compare(r.namespace, other.namespace)
	default:
		return cmp.Compare(r.name, other.name)
	}
}
