package v1beta1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Phase sums up a Canary in one word.
type Phase string

// The phases.
const (
	Initializing     Phase = "Initializing"
	Initialized      Phase = "Initialized"
	Waiting          Phase = "Waiting"
	Progressing      Phase = "Progressing"
	WaitingPromotion Phase = "WaitingPromotion"
	Promoting        Phase = "Promoting"
	Finalising       Phase = "Finalising"
	Succeeded        Phase = "Succeeded"
	Failed           Phase = "Failed"
	Terminating      Phase = "Terminating"
)

// CanaryStatus is the state of a Canary and of its latest run.
type CanaryStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Phase sums up the Canary in one word.
	// +optional
	Phase Phase `json:"phase,omitempty"`
	// CanaryWeight is the percentage of the traffic that the route gives the canary.
	// +optional
	CanaryWeight int32 `json:"canaryWeight"`
	// Iterations counts the checks that an A/B or blue-green run has passed.
	// +optional
	Iterations int32 `json:"iterations"`
	// FailedChecks counts the checks that the latest run has failed.
	// +optional
	FailedChecks int32 `json:"failedChecks"`
	// LastAppliedSpec names the revision of the latest run.
	// +optional
	LastAppliedSpec string `json:"lastAppliedSpec,omitempty"`
	// LastPromotedSpec names the ControllerRevision of the stable revision.
	// +optional
	LastPromotedSpec string `json:"lastPromotedSpec,omitempty"`
	// PreviousPromotedSpec names the revision that was stable before that.
	// +optional
	PreviousPromotedSpec string `json:"previousPromotedSpec,omitempty"`
	// RejectedSpecs names the latest revisions that a run rejected, and that none has promoted since. Deleting the Canary
	// does not give them the traffic.
	// +optional
	// +listType=atomic
	RejectedSpecs []string `json:"rejectedSpecs,omitempty"`
	// HandBackSpec names a revision that came together with the Canary's deletion. It gets the traffic without a run.
	// +optional
	HandBackSpec string `json:"handBackSpec,omitempty"`
	// Undo is the answer to the latest undo command.
	// +optional
	Undo *refit.UndoAnswer `json:"undo,omitempty"`
	// TrackedConfigs has the checksums of the ConfigMaps and Secrets of LastAppliedSpec.
	// +optional
	TrackedConfigs map[string]string `json:"trackedConfigs,omitempty"`
	// LastTransitionTime is when this status last changed.
	// +optional
	LastTransitionTime *metav1.Time `json:"lastTransitionTime,omitempty"`
	// SessionAffinityCookie is the canary's cookie, as name=value.
	// +optional
	SessionAffinityCookie string `json:"sessionAffinityCookie,omitempty"`
	// PrimarySessionAffinityCookie is the primary's cookie, as name=value.
	// +optional
	PrimarySessionAffinityCookie string `json:"primarySessionAffinityCookie,omitempty"`
	// PreviousSessionAffinityCookie is the canary's cookie from the previous run, which the route tells clients to delete.
	// +optional
	PreviousSessionAffinityCookie string `json:"previousSessionAffinityCookie,omitempty"`
	// Run is the latest run, or the initialization.
	// +optional
	Run *Run `json:"run,omitempty"`
	// Incoming is a change to the target that has been admitted, and that this status does not describe yet.
	// +optional
	Incoming *refit.IncomingChange `json:"incoming,omitempty"`

	// Routing says which route and Services the Canary has made, so that they are removed if the spec names others.
	// +optional
	Routing *Routing `json:"routing,omitempty"`

	// UsersService is present if the apex Service is the user's, and not the Canary's own.
	// +optional
	UsersService *UsersObject `json:"usersService,omitempty"`
	// UsersRoute is the same for the route.
	// +optional
	UsersRoute *UsersObject `json:"usersRoute,omitempty"`

	// ReplicasIgnoredSince is when the user asked for a number of replicas although an autoscaler scales the primary.
	// +optional
	ReplicasIgnoredSince *metav1.MicroTime `json:"replicasIgnoredSince,omitempty"`

	// Selecting lists the objects that select the target's pods and do not work for the primary's.
	// +optional
	Selecting *Selecting `json:"selecting,omitempty"`

	// Notices are the alerts that have not been delivered yet.
	// +optional
	// +listType=atomic
	Notices []refit.Notice `json:"notices,omitempty"`
	// Conditions are Promoted, Ready, Reconciling and Stalled.
	// +optional
	Conditions []Condition `json:"conditions,omitempty"`
}

// Routing has the fields of a Canary's spec that name its route.
type Routing struct {
	// Provider is the router.
	Provider string `json:"provider"`
	// Service is the name of the apex Service.
	Service string `json:"service"`
	// Ingress is the name in ingressRef.
	// +optional
	Ingress string `json:"ingress,omitempty"`
	// Route is the name in routeRef.
	// +optional
	Route string `json:"route,omitempty"`
}

// Original returns the name of the user's object that the route is a copy of, or "" if it is none.
func (r Routing) Original() string { return cmp.Or(r.Ingress, r.Route) }

// UsersObject is what a Canary remembers of an apex Service or a route that the user made.
type UsersObject struct {
	// MissingSince is when it was found deleted.
	// +optional
	MissingSince *metav1.MicroTime `json:"missingSince,omitempty"`
}

// Selecting names objects as <kind>/<name>.
type Selecting struct {
	// LeftAlone lists the objects that already selected only the target when Refit found its primary serving. They may be
	// meant for the canary. The annotation refit.dev/leave-alone replaces this list.
	// +optional
	// +listType=atomic
	LeftAlone []string `json:"leftAlone,omitempty"`
	// NotKept lists the objects that Refit cannot make work for the primary, each with the cause.
	// +optional
	// +listType=atomic
	NotKept []string `json:"notKept,omitempty"`
}

// Condition is a standard Kubernetes condition, with Flagger's extra field lastUpdateTime.
type Condition struct {
	// Type is the condition's name.
	Type string `json:"type"`
	// Status is True, False or Unknown.
	Status metav1.ConditionStatus `json:"status"`
	// Reason is the cause, in one CamelCase word.
	// +optional
	Reason string `json:"reason,omitempty"`
	// Message is the cause, in a sentence.
	// +optional
	Message string `json:"message,omitempty"`
	// ObservedGeneration is the generation that the condition describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// LastUpdateTime is when the reason last changed.
	// +optional
	LastUpdateTime *metav1.Time `json:"lastUpdateTime,omitempty"`
	// LastTransitionTime is when the status last changed.
	// +optional
	LastTransitionTime *metav1.Time `json:"lastTransitionTime,omitempty"`
}

// Stage is the part of a run that a Canary is in.
type Stage string

// The stages. An initialization has the first two, and a deletion the last two.
const (
	// StageCopying waits for the first primary, and StageSwitching gives it the traffic.
	StageCopying   Stage = "Copying"
	StageSwitching Stage = "Switching"
	// StageConfirming waits for the confirm-rollout webhooks.
	StageConfirming Stage = "Confirming"
	// StageRecycling removes the canary pods that started with older ConfigMaps or Secrets.
	StageRecycling Stage = "Recycling"
	StageStarting  Stage = "Starting"
	StageAnalysing Stage = "Analysing"
	// StageCovering gives the canary all traffic, and StageUpdating gives the primary its revision.
	StageCovering Stage = "Covering"
	StageUpdating Stage = "Updating"
	// StageReturning moves the traffic back to the primary, as fast as the primary has ready pods for it.
	StageReturning Stage = "Returning"
	// StageDraining waits for requests to stop reaching the canary, and StageStopping removes its pods.
	StageDraining Stage = "Draining"
	StageStopping Stage = "Stopping"
	// StageClosing calls the post-rollout webhooks.
	StageClosing Stage = "Closing"
	StageEnded   Stage = "Ended"
	// StageRestoring waits for the target to be ready again, and StageHandingBack gives it the traffic.
	StageRestoring   Stage = "Restoring"
	StageHandingBack Stage = "HandingBack"
)

// Outcome is how a run ends.
type Outcome string

// The outcomes.
const (
	OutcomePromoted   Outcome = "Promoted"
	OutcomeRejected   Outcome = "Rejected"
	OutcomeSuperseded Outcome = "Superseded"
)

// Run is the record of one run. It has all that the controller needs to go on after a restart.
type Run struct {
	// Name identifies the run. Steering annotations have it as their value, and the run's GateRun, if any, has it as its
	// name.
	Name string `json:"name"`
	// Attempt is the number of this run among the Canary's runs. The initialization is 0.
	Attempt int64 `json:"attempt"`
	// Revision names the ControllerRevision that records the candidate.
	Revision string `json:"revision"`
	// StartedAt is when the run started.
	StartedAt metav1.MicroTime `json:"startedAt"`
	// TraceParent is the run's W3C trace context.
	// +optional
	TraceParent string `json:"traceParent,omitempty"`
	// Stage is the part of the run that is under way.
	Stage Stage `json:"stage"`
	// StageAt is when that stage began.
	StageAt metav1.MicroTime `json:"stageAt"`
	// Route is how the router should split the traffic.
	Route Route `json:"route"`
	// RoutedAt is when the router began to split the traffic that way. It is absent until then.
	// +optional
	RoutedAt *metav1.MicroTime `json:"routedAt,omitempty"`
	// Pending is the next step's route, which waits until the canary has enough pods for it.
	// +optional
	Pending *Route `json:"pending,omitempty"`
	// Capacity is how many pods the whole load needs, which is the primary's size while it has all the traffic.
	// +optional
	Capacity int32 `json:"capacity,omitempty"`
	// Replicas is how many pods the target had before the run, if it had any.
	// +optional
	Replicas int32 `json:"replicas,omitempty"`
	// Steps lists the latest steps taken.
	// +optional
	// +listType=atomic
	Steps []Step `json:"steps,omitempty"`
	// Calls counts how many times the run's webhooks and metrics have been called and have answered.
	// +optional
	Calls int64 `json:"calls,omitempty"`
	// NextCallAt is the earliest time at which they are called again.
	// +optional
	NextCallAt *metav1.MicroTime `json:"nextCallAt,omitempty"`
	// LastCall says why the latest call did not let the run go on.
	// +optional
	LastCall string `json:"lastCall,omitempty"`
	// Readings are the metrics' latest values.
	// +optional
	// +listType=atomic
	Readings []Reading `json:"readings,omitempty"`
	// Passed is set once the run has passed the Canary's own steps.
	// +optional
	Passed bool `json:"passed,omitempty"`
	// PreRolloutPassed is set once the pre-rollout webhooks have succeeded, so that they are not called again.
	// +optional
	PreRolloutPassed bool `json:"preRolloutPassed,omitempty"`
	// Progress is the furthest that the awaited pods have come since UnreadySince: those that are up to date, plus those
	// that are available, less those that are out of date.
	// +optional
	Progress *int32 `json:"progress,omitempty"`
	// UnreadySince is when the run began to wait for pods, or when they last made progress.
	// +optional
	UnreadySince *metav1.MicroTime `json:"unreadySince,omitempty"`
	// NoDataSince is when the run began to wait for a metric that has no data.
	// +optional
	NoDataSince *metav1.MicroTime `json:"noDataSince,omitempty"`
	// RefusedSince is when the run began to wait for a confirm webhook.
	// +optional
	RefusedSince *metav1.MicroTime `json:"refusedSince,omitempty"`
	// Gate is the value that the annotation refit.dev/gate had at the start.
	// +optional
	Gate string `json:"gate,omitempty"`
	// PromotionCancelled is set if the run was rejected while a promote command waited for one of its Gate's windows.
	// That command then has no effect.
	// +optional
	PromotionCancelled bool `json:"promotionCancelled,omitempty"`
	// Outcome is Promoted, Rejected or Superseded, once that is decided.
	// +optional
	Outcome Outcome `json:"outcome,omitempty"`
	// Reason is the cause of the outcome, in one CamelCase word.
	// +optional
	Reason string `json:"reason,omitempty"`
	// Message is the cause of the outcome, in a sentence.
	// +optional
	Message string `json:"message,omitempty"`
}

// Route is how traffic is split.
type Route struct {
	// Weight is the canary's percentage of the traffic. In an A/B run it is a percentage of the requests that match.
	Weight int32 `json:"weight"`
	// Mirror is set if the canary gets copies of requests.
	// +optional
	Mirror bool `json:"mirror,omitempty"`
}

// Step is a step that a run has taken.
type Step struct {
	// Number is the step's number, from 1.
	Number int32 `json:"number"`
	// At is when the step's route took effect.
	At metav1.Time `json:"at"`
	// Route is how the step split the traffic.
	Route Route `json:"route"`
}

// Reading is the latest result of one metric.
type Reading struct {
	// Name is the metric's name.
	Name string `json:"name"`
	// Value is the number that the query gave.
	// +optional
	Value string `json:"value,omitempty"`
	// Problem says why there is no value.
	// +optional
	Problem string `json:"problem,omitempty"`
	// Query is the query as it was sent.
	// +optional
	Query string `json:"query,omitempty"`
}

// ReasonUndone is the reason of a run that an undo command has rejected.
const ReasonUndone = "Undone"
