// Package hold reads, places and lifts holds. A hold keeps a workload's own controller from rolling out a new pod
// template, so that Refit can move the pods itself, as fast as a Gate allows.
//
// A hold is a JSON annotation on the workload, and leaves the spec as the user wrote it. The injector places the hold
// in the same write that changes the template, and enforces it in admission (its package holdpolicy). inplace-updater
// lifts the hold when the rollout is over. canary-analyzer does so for a Canary's target, and `kubectl refit release`
// when Refit is down.
//
// Start with hold.go. lift.go removes a hold, and inspec.go has the form that lasts without admission.
package hold

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// formatVersion is stored in every annotation. An annotation without a version has version 1: see inspec.go.
const formatVersion = 2

// Hold is the content of the annotation. It tells admission what to do while the workload is held.
type Hold struct {
	// After is the workload's generation before the latest change of its template. Every service derives the same trace
	// ID for that change from it.
	After int64 `json:"after,omitempty"`
	// Stable is the revision that admission gives the new pods of a StatefulSet or DaemonSet. If it is empty, new pods
	// get the workload's template.
	Stable Revision `json:"stable,omitzero"`
	// Candidates lists the exceptions to Stable: the StatefulSet pods, or the DaemonSet's nodes, whose next pod gets
	// the workload's template.
	Candidates []string `json:"candidates,omitempty"`
	// Failure says why the template will not reach the pods. Admission copies it into the workload's status.
	Failure string `json:"failure,omitempty"`
}

// Revision names one pod template both in the workload's history and in the InPlaceRollout's, since either may have
// pruned the template.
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

// Of returns the workload's hold, if it has one. An annotation that does not parse still counts as a hold, so that
// damage to it cannot roll out a template that no Gate has passed.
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

// The reasons of the conditions that admission writes on a held workload.
const (
	// HeldReason is the reason of a held Deployment's Progressing condition.
	HeldReason = "HeldByRefit"
	// FailedReason is the reason of the Stalled condition of a StatefulSet or DaemonSet whose rollout has failed.
	FailedReason = "RolloutFailed"
)
