package podupdate

import (
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The annotations that describe an in-place update of a workload's pod. Their names and formats are OpenKruise's, so
// that tools which read them keep working.
// https://github.com/openkruise/kruise/blob/f6683a729278b782034a801952d00d14150b970f/apis/apps/pub/inplace_update.go
const (
	// StateAnnotation describes the latest update, and has the batches that are still to come.
	StateAnnotation = kruisePrefix + "inplace-update-state"
	// GraceAnnotation describes the update that a pod is being drained for.
	GraceAnnotation = kruisePrefix + "inplace-update-grace"

	kruisePrefix = "apps.kruise.io/"
)

// State is the value of StateAnnotation.
type State struct {
	Revision              string                `json:"revision"`
	UpdateTimestamp       metav1.Time           `json:"updateTimestamp"`
	LastContainerStatuses map[string]LastStatus `json:"lastContainerStatuses"`
	UpdateEnvFromMetadata bool                  `json:"updateEnvFromMetadata,omitempty"`
	UpdateResources       bool                  `json:"updateResources,omitempty"`
	UpdateImages          bool                  `json:"updateImages,omitempty"`
	Remainder
	Batches []BatchRecord `json:"containerBatchesRecord,omitempty"`
}

// Remainder is what an update has yet to do, by container.
type Remainder struct {
	Images    map[string]string                      `json:"nextContainerImages,omitempty"`
	Metadata  map[string]metav1.ObjectMeta           `json:"nextContainerRefMetadata,omitempty"`
	Resources map[string]corev1.ResourceRequirements `json:"nextContainerResources,omitempty"`
	PreCheck  PreCheck                               `json:"preCheckBeforeNext,omitzero"`
}

// Empty reports whether nothing remains.
func (r Remainder) Empty() bool { return len(r.Images)+len(r.Metadata)+len(r.Resources) == 0 }

// PreCheck names the containers that the next batch waits for.
type PreCheck struct {
	Ready []string `json:"containersRequiredReady,omitempty"`
}

// LastStatus is a container before its update.
type LastStatus struct {
	ImageID string `json:"imageID,omitempty"`
}

// BatchRecord is one batch that has been written.
type BatchRecord struct {
	Timestamp  metav1.Time `json:"timestamp"`
	Containers []string    `json:"containers"`
}

// Grace is the value of GraceAnnotation.
type Grace struct {
	Revision  string                                 `json:"revision"`
	Images    map[string]string                      `json:"containerImages,omitempty"`
	Metadata  map[string]metav1.ObjectMeta           `json:"containerRefMetadata,omitempty"`
	Resources map[string]corev1.ResourceRequirements `json:"containerResources,omitempty"`
	// MetadataPatch is a strategic merge patch with the labels and annotations that no container reads into its env.
	MetadataPatch         []byte `json:"metaDataPatch,omitempty"`
	UpdateEnvFromMetadata bool   `json:"updateEnvFromMetadata,omitempty"`
	Seconds               int32  `json:"graceSeconds,omitempty"`
}

// ReadState returns the pod's State, or the zero value if the annotation is missing or unreadable.
func ReadState(pod *corev1.Pod) State { return readKruise[State](pod, StateAnnotation) }

// ReadGrace returns the pod's Grace, or the zero value if the annotation is missing or unreadable.
func ReadGrace(pod *corev1.Pod) Grace { return readKruise[Grace](pod, GraceAnnotation) }

func readKruise[T State | Grace](pod *corev1.Pod, key string) T {
	text, found := pod.Annotations[key]
	if !found {
		text, found = pod.Annotations[oldName(key)]
	}
	var value, none T
	if !found || json.Unmarshal([]byte(text), &value) != nil {
		return none
	}
	return value
}

// oldName is the name that early versions of OpenKruise gave an annotation.
func oldName(key string) string { return strings.TrimPrefix(key, kruisePrefix) }
