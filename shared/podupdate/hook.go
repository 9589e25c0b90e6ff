package podupdate

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// A pod's lifecycle state, and the time at which the pod entered it. The controller behind a lifecycle hook watches
// the state, and answers by removing or restoring its marks: labels or finalizers on the pod. The names and values are
// OpenKruise's.
// https://github.com/openkruise/kruise/blob/cee596cebccce2125006fd43ed882571b1e6c5d9/apis/apps/pub/lifecycle.go
const (
	LifecycleLabel      = "lifecycle.apps.kruise.io/state"
	lifecycleAnnotation = "lifecycle.apps.kruise.io/timestamp"
)

// Lifecycle is a value of LifecycleLabel.
type Lifecycle string

// The states of a pod.
const (
	// PreparingNormal is a pod that waits for its preNormal hook, because it is new or its deletion was cancelled.
	PreparingNormal Lifecycle = "PreparingNormal"
	// PreparingUpdate asks the hook's owner to remove its marks.
	PreparingUpdate Lifecycle = "PreparingUpdate"
	Updating        Lifecycle = "Updating"
	// Updated asks the hook's owner to put the pod back in service, and its marks with it.
	Updated Lifecycle = "Updated"
	Normal  Lifecycle = "Normal"
	// PreparingDelete asks the owner of the preDelete hook to remove its marks.
	PreparingDelete Lifecycle = "PreparingDelete"
)

// StateOf returns the pod's state, or "" if it has none.
func StateOf(pod *corev1.Pod) Lifecycle { return Lifecycle(pod.Labels[LifecycleLabel]) }

// StateSince returns when the pod entered its state, or the zero time.
func StateSince(pod *corev1.Pod) time.Time {
	since, _ := time.Parse(time.RFC3339, pod.Annotations[lifecycleAnnotation])
	return since
}

// Metadata returns the labels and annotations of a pod that enters the state now.
func (l Lifecycle) Metadata(now time.Time) (labels, annotations map[string]string) {
	labels = map[string]string{LifecycleLabel: string(l)}
	annotations = map[string]string{lifecycleAnnotation: now.UTC().Format(time.RFC3339)}
	return labels, annotations
}

// InPreDelete reports whether a preDelete hook is preparing the pod for its deletion. The pods of OpenKruise's own
// workloads have the same label, so it also looks for Refit's annotation.
func InPreDelete(pod *corev1.Pod) bool {
	return StateOf(pod) == PreparingDelete && pod.Annotations[refit.DeletionAskedAnnotation] != ""
}

// Hooked reports whether some rollout's update is setting the pod's lifecycle state.
func (r Records) Hooked() bool {
	for _, record := range r {
		if record.Hooked {
			return true
		}
	}
	return false
}

// HasAnyMark reports whether any of a hook's marks is on pod, in which case the hook blocks it. A nil hook has none.
func HasAnyMark(hook *refit.LifecycleHook, pod *corev1.Pod) bool {
	present, _ := marks(hook, pod)
	return present > 0
}

// HasAllMarks reports whether all of a hook's marks are on pod, as they are for a nil hook.
func HasAllMarks(hook *refit.LifecycleHook, pod *corev1.Pod) bool {
	present, all := marks(hook, pod)
	return present == all
}

// StateAfterUpdate is the lifecycle state of a pod that is not being updated: Updated until the hook has put all its
// marks back, and then Normal.
func StateAfterUpdate(hook *refit.LifecycleHook, pod *corev1.Pod) Lifecycle {
	if !HasAllMarks(hook, pod) {
		return Updated
	}
	return Normal
}

func marks(hook *refit.LifecycleHook, pod *corev1.Pod) (present, all int) {
	if hook == nil {
		return 0, 0
	}
	for key, value := range hook.LabelsHandler {
		if found, labelled := pod.Labels[key]; labelled && found == value {
			present++
		}
	}
	for _, finalizer := range hook.FinalizersHandler {
		if slices.Contains(pod.Finalizers, finalizer) {
			present++
		}
	}
	return present, len(hook.LabelsHandler) + len(hook.FinalizersHandler)
}

// Entering returns the write, extended to set the pod's lifecycle state.
func (w Write) Entering(state Lifecycle, now time.Time) Write {
	w.Record.Hooked = state != Normal
	w.Record.Preparing = state == PreparingUpdate
	w.Record.NotReady = w.Record.NotReady && (state == PreparingUpdate || state == Updating)
	w.state = state
	w.stateAt = now
	return w
}

// For returns the write without its change of lifecycle state if pod is in its preDelete hook. Overwriting
// PreparingDelete would tell the hook's controller that the deletion is cancelled.
func (w Write) For(pod *corev1.Pod) Write {
	if InPreDelete(pod) {
		w.state = ""
	}
	return w
}
