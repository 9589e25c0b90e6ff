package workload

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podcount"
)

// Strategy is how a workload's own spec says that its pods are replaced.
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

// MaxUnavailable is how many of the workload's pods an in-place update may have down. That is none for
// a workload that has asked for no downtime, since an in-place update cannot surge.
func (w Workload) MaxUnavailable(spec *refit.InPlaceRolloutSpec) int {
	switch {
	case spec.MaxUnavailable != nil:
		return podcount.Of(*spec.MaxUnavailable, w.Replicas)
	// A DaemonSet that happens to have one node has asked for nothing.
	case w.Replicas == 1 && w.Kind != DaemonSet:
		return 0
	default:
		return podcount.Of(w.Strategy.maxUnavailable, w.Replicas)
	}
}

// ReplacementLimits returns how many extra pods there may be while pods are replaced, and how many may be down.
// It rounds as the workload's own controller does: down for the maxUnavailable of a Deployment or a StatefulSet,
// and otherwise up. See https://kubernetes.io/docs/concepts/workloads/controllers/deployment/#max-unavailable.
func (w Workload) ReplacementLimits(spec *refit.InPlaceRolloutSpec) (maxSurge, maxUnavailable int) {
	// The API server has validated these values.
	maxSurge, _ = intstr.GetScaledValueFromIntOrPercent(&w.Strategy.maxSurge, w.Replicas, true)
	roundUp := w.Kind == DaemonSet || spec.MaxUnavailable != nil
	limit := cmp.Or(spec.MaxUnavailable, &w.Strategy.maxUnavailable)
	maxUnavailable, _ = intstr.GetScaledValueFromIntOrPercent(limit, w.Replicas, roundUp)
	if maxSurge == 0 {
		// Otherwise no pod could ever be replaced.
		maxUnavailable = max(maxUnavailable, 1)
	}
	return maxSurge, maxUnavailable
}

// Surges reports whether a new pod may start before the one that it replaces has gone.
func (s Strategy) Surges() bool { return podcount.Of(s.maxSurge, 1) > 0 }
