package sidecarset

import (
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/shared/podhealth"
)

// UpdateStateAnnotation is OpenKruise's record of each SidecarSet's latest upgrade of a pod. Refit never reads it, and
// writes it only for the tools that do.
const UpdateStateAnnotation = "kruise.io/sidecarset-inplace-update-state"

type updateState struct {
	Revision              string                `json:"revision"`
	UpdateTimestamp       metav1.Time           `json:"updateTimestamp"`
	LastContainerStatuses map[string]lastStatus `json:"lastContainerStatuses"`
}

type lastStatus struct {
	ImageID string `json:"imageID,omitempty"`
}

// UpdateState returns the annotation's value for a pod whose containers are about to get this revision.
func (r *Revision) UpdateState(pod *corev1.Pod, containers []string, now time.Time) (string, error) {
	state := updateState{
		Revision:              r.Hashes.Full,
		UpdateTimestamp:       metav1.NewTime(now),
		LastContainerStatuses: map[string]lastStatus{},
	}
	for _, name := range containers {
		if status := podhealth.ContainerStatus(pod, name); status != nil {
			state.LastContainerStatuses[name] = lastStatus{ImageID: status.ImageID}
		}
	}
	states, _ := readMap[map[string]updateState](pod, UpdateStateAnnotation)
	states[r.Set] = state
	data, err := json.Marshal(states)
	if err != nil {
		return "", fmt.Errorf("encoding annotation %s: %w", UpdateStateAnnotation, err)
	}
	return string(data), nil
}
