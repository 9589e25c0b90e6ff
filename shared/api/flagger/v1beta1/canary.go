package v1beta1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Canary releases a workload's new versions beside its old one, shifting traffic as they prove themselves.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=all;refit
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Weight",type=string,JSONPath=`.status.canaryWeight`
// +kubebuilder:printcolumn:name="Suspended",type=boolean,priority=1,JSONPath=`.spec.suspend`
// +kubebuilder:printcolumn:name="FailedChecks",type=string,priority=1,JSONPath=`.status.failedChecks`
// +kubebuilder:printcolumn:name="Interval",type=string,priority=1,JSONPath=`.spec.analysis.interval`
// +kubebuilder:printcolumn:name="Mirror",type=boolean,priority=1,JSONPath=`.spec.analysis.mirror`
// +kubebuilder:printcolumn:name="StepWeight",type=string,priority=1,JSONPath=`.spec.analysis.stepWeight`
// +kubebuilder:printcolumn:name="StepWeights",type=string,priority=1,JSONPath=`.spec.analysis.stepWeights`
// +kubebuilder:printcolumn:name="MaxWeight",type=string,priority=1,JSONPath=`.spec.analysis.maxWeight`
// +kubebuilder:printcolumn:name="LastTransitionTime",type=string,JSONPath=`.status.lastTransitionTime`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Canary struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec CanarySpec `json:"spec"`
	// +optional
	Status CanaryStatus `json:"status,omitzero"`
}

// CanaryList is a list of Canaries.
//
// +kubebuilder:object:root=true
type CanaryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Canary `json:"items"`
}

// CanarySpec names a workload, and says how it is reached and how its versions are judged.
type CanarySpec struct {
	// Provider is the router. Default: the operator's.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Provider string `json:"provider,omitempty"`
	// MetricsServer is the Prometheus for built-in and inline queries. Default: the operator's.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	MetricsServer string `json:"metricsServer,omitempty"`
	// TargetRef is a Deployment, a DaemonSet or a Service.
	TargetRef ObjectReference `json:"targetRef"`
	// AutoscalerRef is the target's HorizontalPodAutoscaler or ScaledObject.
	// +optional
	AutoscalerRef *AutoscalerReference `json:"autoscalerRef,omitempty"`
	// IngressRef is the Ingress that the nginx router copies.
	// +optional
	IngressRef *ObjectReference `json:"ingressRef,omitempty"`
	// RouteRef belongs to the apisix router, which is not supported.
	// +optional
	RouteRef *ObjectReference `json:"routeRef,omitempty"`
	// UpstreamRef belongs to the gloo router, which is not supported.
	// +optional
	UpstreamRef *ObjectReference `json:"upstreamRef,omitempty"`
	// Service describes the Services and the route.
	// +optional
	Service Service `json:"service,omitempty"`
	// Analysis says how a new version is tried.
	Analysis Analysis `json:"analysis"`
	// ProgressDeadlineSeconds is how long pods may take to be ready. Default: 600.
	// +optional
	// +kubebuilder:validation:Minimum=1
	ProgressDeadlineSeconds *int32 `json:"progressDeadlineSeconds,omitempty"`
	// SkipAnalysis promotes each version once its pods are ready.
	// +optional
	SkipAnalysis bool `json:"skipAnalysis,omitempty"`
	// Suspend stops everything where it is.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
	// RevertOnDeletion hands the traffic back to the target when the Canary is deleted.
	// +optional
	RevertOnDeletion bool `json:"revertOnDeletion,omitempty"`
}

// ObjectReference names an object.
type ObjectReference struct {
	// APIVersion is its group and version.
	// +optional
	APIVersion string `json:"apiVersion,omitempty"`
	// Kind is its kind.
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`
	// Name is its name.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Namespace is only for an upstreamRef.
	// +optional
	Namespace string `json:"namespace,omitempty"`
}

// AutoscalerReference names an autoscaler, and says how its copy for the primary differs.
type AutoscalerReference struct {
	// APIVersion is its group and version.
	// +optional
	APIVersion string `json:"apiVersion,omitempty"`
	// Kind is its kind.
	// +kubebuilder:validation:Enum=HorizontalPodAutoscaler;ScaledObject
	Kind string `json:"kind"`
	// Name is its name.
	// +kubebuilder:validation:MaxLength=245
	Name string `json:"name"`
	// PrimaryScalerQueries holds the copy's queries, by the names of their triggers.
	// +optional
	PrimaryScalerQueries map[string]string `json:"primaryScalerQueries,omitempty"`
	// PrimaryScalerReplicas holds the copy's bounds.
	// +optional
	PrimaryScalerReplicas *ReplicaBounds `json:"primaryScalerReplicas,omitempty"`
}

// ReplicaBounds are an autoscaler's.
type ReplicaBounds struct {
	// MinReplicas is the fewest.
	// +optional
	// +kubebuilder:validation:Minimum=1
	MinReplicas *int32 `json:"minReplicas,omitempty"`
	// MaxReplicas is the most.
	// +optional
	// +kubebuilder:validation:Minimum=1
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`
}

// ServiceName is that of the apex Service, and of the route.
func (c *Canary) ServiceName() string { return cmp.Or(c.Spec.Service.Name, c.Spec.TargetRef.Name) }

// PrimaryService is the name of the Service that leads to the stable version.
func (c *Canary) PrimaryService() string { return c.ServiceName() + PrimarySuffix }

// CanaryService is the name of the Service that leads to the version on trial.
func (c *Canary) CanaryService() string { return c.ServiceName() + "-canary" }

const (
	// PrimarySuffix ends the names of the stable version's objects.
	PrimarySuffix = "-primary"
	// ParkingLabel is in the node selector of a DaemonSet that is to have no pods. No node has it.
	ParkingLabel = "flagger.app/scale-to-zero"
	// Finalizer is Flagger's. Refit keeps it on every Canary, since any may have a hold or a user's route to undo.
	Finalizer = "finalizer.flagger.app"
)

// OwnerReference makes an object the Canary's.
func (c *Canary) OwnerReference() metav1.OwnerReference {
	return metav1.OwnerReference{
		APIVersion: GroupVersion().String(),
		Kind:       "Canary",
		Name:       c.Name,
		UID:        c.UID,
		Controller: new(true),
	}
}

// FluxPair returns the annotations that keep Flux from undoing what is done to a Service or a route.
func FluxPair() map[string]string {
	return map[string]string{
		"kustomize.toolkit.fluxcd.io/reconcile": "disabled",
		"helm.toolkit.fluxcd.io/driftDetection": "disabled",
	}
}
