package v1alpha1

// What Refit writes on the pods of a workload with a preDelete hook.
const (
	// PreDeleteLabel sends a pod's deletion by its workload through admission. Its value is PreDeleteHold
	// or PreDeleteNotReady.
	PreDeleteLabel = "refit.dev/pre-delete"
	// DeletionAskedAnnotation has the time at which admission first refused that deletion.
	DeletionAskedAnnotation = "refit.dev/deletion-asked"
)

// The values of PreDeleteLabel.
const (
	// PreDeleteHold leaves the pod in its Services while its deletion waits for the hook.
	PreDeleteHold = "hold"
	// PreDeleteNotReady takes the pod out of its Services meanwhile.
	PreDeleteNotReady = "not-ready"
)

// Lifecycle has a workload's lifecycle hooks.
type Lifecycle struct {
	// PreNormal keeps a new pod from counting as available until it has all of the hook's marks.
	// +optional
	PreNormal *LifecycleHook `json:"preNormal,omitempty"`
	// InPlaceUpdate delays a pod's update for as long as the pod has any of the hook's marks.
	// +optional
	InPlaceUpdate *LifecycleHook `json:"inPlaceUpdate,omitempty"`
	// PreDelete delays a pod's deletion by its workload for as long as the pod has any of the hook's marks.
	// +optional
	PreDelete *LifecycleHook `json:"preDelete,omitempty"`
}

// PreDeleteValue returns the value of PreDeleteLabel that the hooks' pods should have, or "" for none.
func (l Lifecycle) PreDeleteValue() string {
	switch {
	case l.PreDelete == nil:
		return ""
	case l.PreDelete.MarkPodNotReady:
		return PreDeleteNotReady
	default:
		return PreDeleteHold
	}
}

// MarksNotReady reports whether any of the hooks takes pods out of their Services.
func (l Lifecycle) MarksNotReady() bool {
	return l.PreDeleteValue() == PreDeleteNotReady || (l.InPlaceUpdate != nil && l.InPlaceUpdate.MarkPodNotReady)
}

// LifecycleHook lets another controller delay what Refit does to a pod. That controller keeps marks on the pod, which
// are labels or finalizers. It removes them to let Refit go ahead, and restores them once the pod is in service again.
type LifecycleHook struct {
	// LabelsHandler lists the labels that are marks.
	// +optional
	LabelsHandler map[string]string `json:"labelsHandler,omitempty"`
	// FinalizersHandler lists the finalizers that are marks.
	// +optional
	FinalizersHandler []string `json:"finalizersHandler,omitempty"`
	// MarkPodNotReady takes the pod out of its Services while Refit waits for the marks to be removed.
	// +optional
	MarkPodNotReady bool `json:"markPodNotReady,omitempty"`
}
