package v1alpha1

// Check is one test of a candidate. It has either Compare or TemplateRef.
type Check struct {
	// Name identifies the check in messages and in the GateRun.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// Compare compares the candidate pods' share of bad requests with that of the stable pods.
	// +optional
	Compare *Comparison `json:"compare,omitempty"`
	// TemplateRef names a MetricTemplate whose value has to stay within ThresholdRange.
	// +optional
	TemplateRef *Reference `json:"templateRef,omitempty"`
	// TemplateVariables are the values of the variables in the MetricTemplate's query.
	// +optional
	// +kubebuilder:validation:MaxProperties=32
	TemplateVariables map[string]string `json:"templateVariables,omitempty"`
	// ThresholdRange is the range that the MetricTemplate's value must be in, limits included.
	// +optional
	ThresholdRange *ThresholdRange `json:"thresholdRange,omitempty"`
}

// Comparison says which requests are bad. Give either Bad and Total, or Histogram and Above.
type Comparison struct {
	// Bad is a series selector for counters of failed requests.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	Bad string `json:"bad,omitempty"`
	// Total is a series selector for counters of all requests.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	Total string `json:"total,omitempty"`
	// Histogram is a series selector for a classic histogram, without _bucket.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	Histogram string `json:"histogram,omitempty"`
	// Above is the bucket edge above which a request is bad: a duration, or a number in quotes in the histogram's own
	// unit.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	Above string `json:"above,omitempty"`
	// Tolerance is how many times the stable pods' share of bad requests the candidate may have without failing. The check
	// passes once the candidate is shown to have less than twice that. Default: 1.5.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	Tolerance *float64 `json:"tolerance,omitempty"`
	// Negligible is a share of bad requests below which the candidate passes, whatever the stable pods
	// have. Zero turns that off. Default: 0.001.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=0.5
	Negligible *float64 `json:"negligible,omitempty"`
}

// ThresholdRange is the range of values that pass.
type ThresholdRange struct {
	// Min is the lowest value that passes.
	// +optional
	Min *float64 `json:"min,omitempty"`
	// Max is the highest value that passes.
	// +optional
	Max *float64 `json:"max,omitempty"`
}

// Reference names a MetricTemplate or an AlertProvider.
type Reference struct {
	// Name is the object's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Namespace defaults to that of the object that refers to it. Any other must be Refit's own, or be listed in
	// canary-analyzer's --shared-namespaces.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`
}
