package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// GateRun is the record of one run: one attempt to take a candidate revision through a Gate. Only Refit writes it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=refit
// +kubebuilder:printcolumn:name="Rollout",type=string,JSONPath=`.spec.rollout.name`
// +kubebuilder:printcolumn:name="Gate",type=string,JSONPath=`.spec.gateRef.name`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Step",type=integer,JSONPath=`.status.step`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.verdict.message`
type GateRun struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec GateRunSpec `json:"spec"`
	// +optional
	Status GateRunStatus `json:"status,omitzero"`
}

// GateRunList is a list of GateRuns.
//
// +kubebuilder:object:root=true
type GateRunList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []GateRun `json:"items"`
}

// GateRunSpec says what is being judged.
//
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a GateRun is a record and cannot be edited"
type GateRunSpec struct {
	// Rollout is the object whose change is judged.
	Rollout RolloutReference `json:"rollout"`
	// Attempt is the number of this run among the rollout's runs, from 1.
	Attempt int64 `json:"attempt"`
	// Revision names the candidate's ControllerRevision.
	Revision string `json:"revision"`
	// GateRef names the Gate that judges the candidate.
	GateRef GateReference `json:"gateRef"`
	// TraceParent is the W3C trace context of the rollout.
	// +optional
	TraceParent string `json:"traceParent,omitempty"`
}

// RolloutReference identifies a rollout.
type RolloutReference struct {
	// Kind is SidecarSet, InPlaceRollout or Canary.
	Kind string `json:"kind"`
	// Namespace is empty for a SidecarSet.
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// Name is the rollout's name.
	Name string `json:"name"`
	// UID tells the rollout apart from an earlier one of the same name.
	UID types.UID `json:"uid"`
}

// RunPhase sums up a GateRun in one word.
type RunPhase string

// The phases of a GateRun.
const (
	// RunPending has no usable Gate yet.
	RunPending RunPhase = "Pending"
	// RunRunning is working through the steps.
	RunRunning RunPhase = "Running"
	// RunPromoted passed every step, or was promoted by hand.
	RunPromoted RunPhase = "Promoted"
	// RunRejected failed a check, or was aborted.
	RunRejected RunPhase = "Rejected"
	// RunSuperseded ended with no result, because the spec stopped asking for its candidate.
	RunSuperseded RunPhase = "Superseded"
)

// Ended reports whether the phase is final.
func (p RunPhase) Ended() bool { return p == RunPromoted || p == RunRejected || p == RunSuperseded }

// GateRunStatus is how far a run has come, and why.
type GateRunStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Phase is Pending, Running, Promoted, Rejected or Superseded.
	// +optional
	Phase RunPhase `json:"phase,omitempty"`
	// Gate is the Gate's spec as it was when the run started. Later edits do not affect the run.
	// +optional
	Gate *GateSpec `json:"gate,omitempty"`
	// Step is the current step, from 1.
	// +optional
	Step int32 `json:"step,omitempty"`
	// HoldStartedAt is when the step's soak time began, which is when its pods were all ready.
	// +optional
	HoldStartedAt *metav1.MicroTime `json:"holdStartedAt,omitempty"`
	// InconclusiveSince is when the step began to wait for nothing but inconclusive checks. The deadline counts from then.
	// +optional
	InconclusiveSince *metav1.MicroTime `json:"inconclusiveSince,omitempty"`
	// WatchedAt is a recent time at which the rollout reported its pods, while a soak time or a deadline is running.
	// If the reports stop, both are extended by the time since then.
	// +optional
	WatchedAt *metav1.MicroTime `json:"watchedAt,omitempty"`
	// PodLimit is set while a step has fewer pods than it asks for. A check looks worse on the candidate pods so far, and
	// the step adds only enough to show whether the revision or those pods are the cause.
	// +optional
	PodLimit int32 `json:"podLimit,omitempty"`
	// Approved is the last step that has been approved.
	// +optional
	Approved int32 `json:"approved,omitempty"`
	// Audit says who made the change, and who has steered the run.
	// +optional
	// +listType=atomic
	Audit []AuditEntry `json:"audit,omitempty"`
	// Health is what the pod health check has found. While the run is under way, it follows the pods within a minute.
	// Afterwards it is what the check had found at the last verdict.
	// +optional
	Health *HealthEvidence `json:"health,omitempty"`
	// PodProblem says what is wrong with one of the candidate pods that are not ready, while the run is under way.
	// +optional
	PodProblem string `json:"podProblem,omitempty"`
	// Checks is what each of the Gate's checks has measured.
	// +optional
	// +listType=map
	// +listMapKey=name
	Checks []CheckEvidence `json:"checks,omitempty"`
	// Notices are the alerts that have not been delivered yet.
	// +optional
	// +listType=atomic
	Notices []Notice `json:"notices,omitempty"`
	// Warned lists the reasons for waiting that this step has already sent an alert about, so that each is sent once.
	// +optional
	// +listType=atomic
	Warned []string `json:"warned,omitempty"`
	// Verdict is the latest decision.
	// +optional
	Verdict *Verdict `json:"verdict,omitempty"`
	// Conditions has one condition, Promoted, which is Unknown until the run ends.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// ConditionPromoted is a GateRun's one condition.
const ConditionPromoted = "Promoted"

// HasSharedGate reports whether the run's Gate is in another namespace. Whoever may read the run may then have no right
// to read the Gate.
func (r *GateRun) HasSharedGate() bool { return r.Spec.GateRef.Namespace != r.Namespace }
