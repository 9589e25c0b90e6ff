package inject

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/services/injector/internal/mutation"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podupdate"
)

// ReadinessGate gives the pod the gate that lets it be drained.
func (in *Injection) ReadinessGate() { in.addReadinessGate(podupdate.ReadinessGate) }

// Lifecycle gives a pod of a managed workload its gates and its first state.
func (in *Injection) Lifecycle(hooks refit.Lifecycle, now time.Time) {
	in.ReadinessGate()
	if hooks.MarksNotReady() {
		in.addReadinessGate(podupdate.SharedGate)
	}
	if podupdate.StateOf(in.Pod) != podupdate.PreparingNormal {
		labels, annotations := podupdate.PreparingNormal.Metadata(now)
		in.Patch.SetKeys(mutation.Labels, &in.Pod.Labels, labels)
		in.annotate(annotations)
	}
	if value := hooks.PreDeleteValue(); value != "" {
		in.Patch.SetKeys(mutation.Labels, &in.Pod.Labels, map[string]string{refit.PreDeleteLabel: value})
	}
}

func (in *Injection) addReadinessGate(condition corev1.PodConditionType) {
	if gate := (corev1.PodReadinessGate{ConditionType: condition}); !slices.Contains(in.Pod.Spec.ReadinessGates, gate) {
		mutation.Append(&in.Patch, "/spec/readinessGates", &in.Pod.Spec.ReadinessGates, gate)
	}
}
