package v1beta1

import refit "refit.dev/shared/api/refit/v1alpha1"

// Analysis says how a candidate is judged.
type Analysis struct {
	// Interval is how long each step lasts. Default: 60s.
	// +optional
	// +kubebuilder:validation:Pattern=`^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$`
	Interval string `json:"interval,omitempty"`
	// Threshold is how many failed checks roll a run back. Default: 1.
	// +optional
	Threshold int32 `json:"threshold,omitempty"`
	// StepWeight is added to the canary's percentage of the traffic at each step.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	StepWeight int32 `json:"stepWeight,omitempty"`
	// MaxWeight is the percentage at which the steps end. Default: 100.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	MaxWeight int32 `json:"maxWeight,omitempty"`
	// StepWeights lists the percentage for each step, in place of StepWeight and MaxWeight.
	// +optional
	// +kubebuilder:validation:MaxItems=100
	StepWeights []int32 `json:"stepWeights,omitempty"`
	// StepWeightPromotion returns the traffic to the updated primary in steps of this percentage.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	StepWeightPromotion int32 `json:"stepWeightPromotion,omitempty"`
	// Iterations is how many intervals an A/B or blue-green run lasts.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Iterations int32 `json:"iterations,omitempty"`
	// Match selects the requests that an A/B run sends to the canary.
	// +optional
	Match []Match `json:"match,omitempty"`
	// Mirror sends the canary copies of requests before it gets real traffic.
	// +optional
	Mirror bool `json:"mirror,omitempty"`
	// MirrorWeight is the percentage of requests that are copied. Default: 100.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	MirrorWeight int32 `json:"mirrorWeight,omitempty"`
	// PrimaryReadyThreshold is the percentage of the primary's pods that must be available. Default: 100.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	PrimaryReadyThreshold *int32 `json:"primaryReadyThreshold,omitempty"`
	// CanaryReadyThreshold is the percentage of the canary's pods that must be available.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	CanaryReadyThreshold *int32 `json:"canaryReadyThreshold,omitempty"`
	// Metrics are checked at each step.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	Metrics []Metric `json:"metrics,omitempty"`
	// Webhooks are HTTP calls that are made during a run.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	Webhooks []Webhook `json:"webhooks,omitempty"`
	// Alerts say whom to tell about a run. Default: the chat service that canary-analyzer's flags name.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	Alerts []refit.Alert `json:"alerts,omitempty"`
	// SessionAffinity uses cookies to keep a client on the side that it first reached.
	// +optional
	SessionAffinity *SessionAffinity `json:"sessionAffinity,omitempty"`
}

// Metric is a check that a number is within a threshold.
type Metric struct {
	// Name identifies the metric. The names request-success-rate and request-duration select a built-in query.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Interval is the period that the query covers. Default: 1m.
	// +optional
	// +kubebuilder:validation:Pattern=`^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$`
	Interval string `json:"interval,omitempty"`
	// Threshold is the minimum for request-success-rate, and the maximum for any other metric.
	// +optional
	Threshold *float64 `json:"threshold,omitempty"`
	// ThresholdRange is the range of values that pass, in place of Threshold.
	// +optional
	ThresholdRange *refit.ThresholdRange `json:"thresholdRange,omitempty"`
	// Query is a PromQL query that gives one number.
	// +optional
	// +kubebuilder:validation:MaxLength=16384
	Query string `json:"query,omitempty"`
	// TemplateRef names a MetricTemplate.
	// +optional
	TemplateRef *refit.Reference `json:"templateRef,omitempty"`
	// TemplateVariables are the values of the variables in the MetricTemplate's query.
	// +optional
	TemplateVariables map[string]string `json:"templateVariables,omitempty"`
}

// HookType says when a webhook is called.
// +kubebuilder:validation:Enum="";confirm-rollout;pre-rollout;rollout;confirm-traffic-increase;confirm-promotion;post-rollout;rollback;event
type HookType string

// The types, in the order of a run.
const (
	ConfirmRollout         HookType = "confirm-rollout"
	PreRollout             HookType = "pre-rollout"
	Rollout                HookType = "rollout"
	ConfirmTrafficIncrease HookType = "confirm-traffic-increase"
	ConfirmPromotion       HookType = "confirm-promotion"
	PostRollout            HookType = "post-rollout"
	Rollback               HookType = "rollback"
	Event                  HookType = "event"
)

// Webhook is an HTTP call that asks a server's permission for part of a run, or tells it about the run.
type Webhook struct {
	// Name identifies the webhook in messages.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Type says when the webhook is called. Default: rollout.
	// +optional
	Type HookType `json:"type,omitempty"`
	// URL is where the POST request is sent.
	// +kubebuilder:validation:MaxLength=2048
	URL string `json:"url"`
	// Timeout limits each request. Default: 10s.
	// +optional
	// +kubebuilder:validation:Pattern=`^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$`
	Timeout string `json:"timeout,omitempty"`
	// Retries is how many more requests are made if the server fails.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	Retries int32 `json:"retries,omitempty"`
	// Metadata is included in the request's body.
	// +optional
	Metadata map[string]string `json:"metadata,omitempty"`
	// MuteAlert keeps this webhook's refusal from sending an alert.
	// +optional
	MuteAlert bool `json:"muteAlert,omitempty"`
	// DisableTLS turns off the verification of the server's certificate.
	// +optional
	DisableTLS bool `json:"disableTLS,omitempty"`
}

// SessionAffinity describes the cookies that keep a client on the canary or on the primary.
type SessionAffinity struct {
	// CookieName is the name of the canary's cookie.
	CookieName string `json:"cookieName"`
	// PrimaryCookieName is the name of the primary's cookie. If it is empty, the primary sets none.
	// +optional
	PrimaryCookieName string `json:"primaryCookieName,omitempty"`
	// MaxAge is the lifetime of the canary's cookie, in seconds.
	// +optional
	// +kubebuilder:default=86400
	MaxAge int32 `json:"maxAge,omitempty"`
	// Domain is the cookies' Domain attribute.
	// +optional
	Domain string `json:"domain,omitempty"`
	// Path is the cookies' Path attribute.
	// +optional
	Path string `json:"path,omitempty"`
	// SameSite is the cookies' SameSite attribute.
	// +optional
	// +kubebuilder:validation:Enum=Strict;Lax;None
	SameSite string `json:"sameSite,omitempty"`
	// Secure sets the cookies' Secure attribute.
	// +optional
	Secure bool `json:"secure,omitempty"`
	// HTTPOnly sets the cookies' HttpOnly attribute.
	// +optional
	HTTPOnly bool `json:"httpOnly,omitempty"`
	// Partitioned sets the cookies' Partitioned attribute.
	// +optional
	Partitioned bool `json:"partitioned,omitempty"`
}

// Hooks returns the webhooks of a type, in order.
func (a *Analysis) Hooks(kind HookType) (hooks []Webhook) {
	for _, hook := range a.Webhooks {
		if hook.Type == kind || (hook.Type == "" && kind == Rollout) {
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

// The names of the built-in metrics.
const (
	SuccessRate = "request-success-rate"
	Duration    = "request-duration"
)

// Builtin reports whether the metric uses one of the router's built-in queries.
func (m Metric) Builtin() bool { return m.Name == SuccessRate || m.Name == Duration }
