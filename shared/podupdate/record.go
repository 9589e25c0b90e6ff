// Package podupdate changes one running pod, and tells from the pod alone how far that has come.
//
// Each rollout keeps a record of its latest update in an annotation. Whether the update has finished
// is never written down: it is read off the pod's status. That saves a write for every pod, and
// there is no lock that a crashed process could leave behind.
package podupdate

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

const formatVersion = 1

// Records holds a pod's records by owner, as in "SidecarSet/logging".
type Records map[string]Record

// Record is the latest update that one rollout made to a pod.
type Record struct {
	// Revision is where the update takes the pod, and From is where it was.
	Revision string `json:"revision"`
	From     string `json:"from,omitempty"`
	// Rollout is the start, in Unix seconds, of the rollout that made the update.
	Rollout int64 `json:"rollout"`
	// At is when the record was written.
	At metav1.Time `json:"at"`
	// Draining is set while the pod is taken for the update and nothing in it has changed yet.
	Draining bool `json:"draining,omitempty"`
	// Removing is set beside Draining if the pod is to be deleted, and not updated.
	Removing bool `json:"removing,omitempty"`
	// ClosesReadinessGate keeps the readiness gate closed until the update is done.
	ClosesReadinessGate bool `json:"drained,omitempty"`
	// Preparing is set while a hook has yet to release the pod, and Hooked until it has taken it back.
	Preparing bool `json:"preparing,omitempty"`
	Hooked    bool `json:"hooked,omitempty"`
	// NotReady is set if that hook wants the pod out of its Services meanwhile.
	NotReady bool `json:"notReady,omitempty"`
	// HookTimedOutFor names the revision for which a hook did not release the pod in time.
	HookTimedOutFor string `json:"gaveUp,omitempty"`
	// More is set if another change has to follow this one.
	More bool `json:"more,omitempty"`
	// Batched is set on a workload's update. There, the change that follows stops containers too.
	Batched bool `json:"batched,omitempty"`
	// AlreadyDown is set if the pod was unavailable for reasons of its own.
	AlreadyDown bool `json:"alreadyDown,omitempty"`
	// ReservedAt is the time in the pod's entry in its PodDisruptionBudgets. It tells that entry from
	// one that an eviction or another rollout made.
	ReservedAt *metav1.Time `json:"reservedAt,omitempty"`
	// Generation is the pod's generation after the change.
	Generation int64 `json:"generation,omitempty"`
	// Containers holds what each changed container was before.
	Containers PreviousContainers `json:"containers,omitempty"`
	// Resources holds the CPU and memory values that the update sets.
	Resources map[string]corev1.ResourceRequirements `json:"resources,omitempty"`
}

// Open reports whether the record's owner has another write to make to the pod.
func (r Record) Open() bool { return r.Draining || r.Hooked || r.More }

type stored struct {
	Version int     `json:"v"`
	Updates Records `json:"updates"`
}

// Read returns the pod's records. A pod that was never updated has none.
func Read(pod *corev1.Pod) (Records, error) {
	text, found := pod.Annotations[refit.UpdateStateAnnotation]
	if !found {
		return nil, nil
	}
	var state stored
	if err := json.Unmarshal([]byte(text), &state); err != nil {
		return nil, fmt.Errorf("annotation %s is not valid; remove it: %w", refit.UpdateStateAnnotation, err)
	}
	if state.Version != formatVersion {
		return nil, fmt.Errorf(
			"annotation %s has version %d, which this Refit cannot read",
			refit.UpdateStateAnnotation,
			state.Version,
		)
	}
	for _, record := range state.Updates {
		if !plausible(&record.At) || !plausible(record.ReservedAt) {
			return nil, fmt.Errorf("annotation %s has an impossible time; remove it", refit.UpdateStateAnnotation)
		}
	}
	return state.Updates, nil
}

// plausible keeps out times that cannot be encoded again, which would hold up every message that quotes one.
func plausible(at *metav1.Time) bool {
	const lastYear = 9000
	return at.IsZero() || (at.Unix() >= 0 && at.Year() <= lastYear)
}

// Encode returns the annotation's value.
func (r Records) Encode() (string, error) {
	data, err := json.Marshal(stored{Version: formatVersion, Updates: r})
	if err != nil {
		return "", fmt.Errorf("encoding annotation %s: %w", refit.UpdateStateAnnotation, err)
	}
	return string(data), nil
}
