package workload

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podcount"
)

// Strategy is a workload's update strategy, in one form for all three kinds.
type Strategy struct {
	// Paused is a Deployment's field of that name.
	Paused bool
	// Recreate is set if every old pod has to be gone before the first new one starts.
	Recreate bool
	// OnDelete is set if a pod is replaced only when someone deletes it.
	OnDelete bool
	// Partition is how many of a StatefulSet's lowest ordinals keep their revision.
	Partition int

	maxSurge       intstr.IntOrString
	maxUnavailable intstr.IntOrString
}

func deploymentStrategy(spec *appsv1.DeploymentSpec) Strategy {
	rolling := ptr.Deref(spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
	return Strategy{
		Paused:         spec.Paused,
		Recreate:       spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType,
		maxSurge:       ptr.Deref(rolling.MaxSurge, intstr.FromInt32(0)),
		maxUnavailable: ptr.Deref(rolling.MaxUnavailable, intstr.FromString("100%")),
	}
}

func statefulSetStrategy(spec *appsv1.StatefulSetSpec) Strategy {
	rolling := ptr.Deref(spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	return Strategy{
		OnDelete:       spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType,
		Partition:      int(ptr.Deref(rolling.Partition, 0)),
		maxUnavailable: ptr.Deref(rolling.MaxUnavailable, intstr.FromInt32(1)),
	}
}

func daemonSetStrategy(spec *appsv1.DaemonSetSpec) Strategy {
	rolling := ptr.Deref(spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
	strategy := Strategy{
		OnDelete:       spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType,
		maxUnavailable: ptr.Deref(rolling.MaxUnavailable, intstr.FromInt32(1)),
	}
	if !strategy.OnDelete {
		strategy.maxSurge = ptr.Deref(rolling.MaxSurge, intstr.FromInt32(0))
	}
	return strategy
}

// MaxUnavailable returns how many of the workload's pods an in-place update may take down at once. Unless the
// InPlaceRollout sets a number, it is the workload's own maxUnavailable, or zero for a single replica. An in-place
// update cannot surge, so restarting the only replica would be an outage.
func (w Workload) MaxUnavailable(spec *refit.InPlaceRolloutSpec) int {
	switch {
	case spec.MaxUnavailable != nil:
		return podcount.Of(*spec.MaxUnavailable, w.Replicas)
	// A DaemonSet's size is the number of its nodes, so a size of one says nothing about the downtime that it allows.
	case w.Replicas == 1 && w.Kind != DaemonSet:
		return 0
	default:
		return podcount.Of(w.Strategy.maxUnavailable, w.Replicas)
	}
}

// ReplacementLimits returns maxSurge and maxUnavailable as numbers of pods, for a rollout that replaces pods.
// Percentages round as in the workload's own controller: down for the maxUnavailable of a Deployment or a StatefulSet,
// and otherwise up.
// https://kubernetes.io/docs/concepts/workloads/controllers/deployment/#max-unavailable
func (w Workload) ReplacementLimits(spec *refit.InPlaceRolloutSpec) (maxSurge, maxUnavailable int) {
	// The API server has validated these values.
	maxSurge, _ = intstr.GetScaledValueFromIntOrPercent(&w.Strategy.maxSurge, w.Replicas, true)
	roundUp := w.Kind == DaemonSet || spec.MaxUnavailable != nil
	limit := cmp.Or(spec.MaxUnavailable, &w.Strategy.maxUnavailable)
	maxUnavailable, _ = intstr.GetScaledValueFromIntOrPercent(limit, w.Replicas, roundUp)
	if maxSurge == 0 {
		// With both limits at zero, no pod could ever be replaced.
		maxUnavailable = max(maxUnavailable, 1)
	}
	return maxSurge, maxUnavailable
}

// Surges reports whether a new pod may start before the one that it replaces has gone.
func (s Strategy) Surges() bool { return podcount.Of(s.maxSurge, 1) > 0 }
