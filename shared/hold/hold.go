// Package hold is the record on a workload whose own controller must not replace its pods.
//
// The injector adds the record in the write that changes the pod template, and enforces it by admission.
// The workload's spec stays as the user wrote it. inplace-updater removes the record to release the workload.
package hold

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// formatVersion is stored in every record. A record without it has version 1.
const formatVersion = 2

// Hold tells admission what to do while the workload is held.
type Hold struct {
	// After is the generation that the latest change of the template replaced. It names that change's trace.
	After int64 `json:"after,omitempty"`
	// Stable is what the new pods of a StatefulSet or DaemonSet get. If it is empty, they get the template.
	Stable Revision `json:"stable,omitzero"`
	// Candidates names the StatefulSet pods, or the DaemonSet's nodes, whose next pod gets the template instead.
	Candidates []string `json:"candidates,omitempty"`
	// Failure says why the template will not reach the pods. Admission copies it into the workload's status.
	Failure string `json:"failure,omitempty"`
}

// Revision names one pod template in two ways, since either history may lack it.
type Revision struct {
	// Hash is its controller-revision-hash in the workload's own history.
	Hash string `json:"hash,omitempty"`
	// Name is the name of the InPlaceRollout's ControllerRevision.
	Name string `json:"name,omitempty"`
}

type stored struct {
	Version int `json:"v"`
	Hold
}

// Of returns the workload's hold, if it has one. A damaged record still holds, so that nothing ships because of it.
func Of(workload metav1.Object) (record Hold, held bool) {
	text, held := workload.GetAnnotations()[refit.HoldAnnotation]
	if !held {
		return Hold{}, false
	}
	if old, isOld := version1Of(workload); isOld {
		return Hold{After: old.After, Stable: old.Base}, true
	}
	var current stored
	if json.Unmarshal([]byte(text), &current) != nil {
		return Hold{}, true
	}
	return current.Hold, true
}

// Held reports whether the workload has a hold.
func Held(workload metav1.Object) bool {
	_, held := workload.GetAnnotations()[refit.HoldAnnotation]
	return held
}

// String returns the annotation's value.
func (h Hold) String() string {
	// A struct of plain values always encodes.
	data, _ := json.Marshal(stored{Version: formatVersion, Hold: h})
	return string(data)
}

// Lift removes a workload's hold, if it has one.
func Lift(workload metav1.Object) {
	RestoreSpec(workload, workload)
	delete(workload.GetAnnotations(), refit.HoldAnnotation)
}

// The reasons of the conditions that admission writes on a held workload.
const (
	// HeldReason is that of a Deployment's Progressing condition.
	HeldReason = "HeldByRefit"
	// FailedReason is that of the Stalled condition of a StatefulSet or DaemonSet.
	FailedReason = "RolloutFailed"
)
