package podupdate

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Where a pod stands with its hook, in OpenKruise's format.
const (
	LifecycleLabel      = "lifecycle.apps.kruise.io/state"
	lifecycleAnnotation = "lifecycle.apps.kruise.io/timestamp"
)

// Lifecycle is a value of LifecycleLabel.
type Lifecycle string

// The states of a pod.
const (
	// PreparingNormal is a pod that is new, or whose deletion was called off.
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
	return map[string]string{
			LifecycleLabel: string(l),
		}, map[string]string{
			lifecycleAnnotation: now.UTC().Format(time.RFC3339),
		}
}

// InPreDelete reports whether a preDelete hook is preparing the pod for its deletion. The pods of
// OpenKruise's own workloads, which have the same label, never are.
func InPreDelete(pod *corev1.Pod) bool {
	return StateOf(pod) == PreparingDelete && pod.Annotations[refit.DeletionAskedAnnotation] != ""
}

// Hooked reports whether some rollout has the pod between PreparingUpdate and Normal.
func (r Records) Hooked() bool {
	for _, record := range r {
		if record.Hooked {
			return true
		}
	}
	return false
}

// HasAnyMark reports whether any of a hook's marks is on pod. A nil hook has none.
func HasAnyMark(hook *refit.LifecycleHook, pod *corev1.Pod) bool {
	present, _ := marks(hook, pod)
	return present > 0
}

// HasAllMarks reports whether all of a hook's marks are on pod, as they are for a nil hook.
func HasAllMarks(hook *refit.LifecycleHook, pod *corev1.Pod) bool {
	present, all := marks(hook, pod)
	return present == all
}

// StateAfterUpdate is the state of a pod that is not, or no longer, being updated.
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

// Entering returns the write with the pod moved to state.
func (w Write) Entering(state Lifecycle, now time.Time) Write {
	w.Record.Hooked, w.Record.Preparing = state != Normal, state == PreparingUpdate
	w.Record.NotReady = w.Record.NotReady && (state == PreparingUpdate || state == Updating)
	w.state, w.stateAt = state, now
	return w
}

// For returns the write as it suits pod. One that is leaving keeps its state, whatever its update does.
func (w Write) For(pod *corev1.Pod) Write {
	if InPreDelete(pod) {
		w.state = ""
	}
	return w
}
