package v1beta1

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Service describes a Canary's three Services and its route.
type Service struct {
	// Name is the name of the apex Service, which clients call. Default: the target's name.
	// +optional
	// +kubebuilder:validation:MaxLength=55
	Name string `json:"name,omitempty"`
	// Port is the Services' main port.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`
	// PortName is the main port's name. Default: http.
	// +optional
	PortName string `json:"portName,omitempty"`
	// TargetPort is the pods' port. Default: port.
	// +optional
	TargetPort *intstr.IntOrString `json:"targetPort,omitempty"`
	// AppProtocol is set on the main port. With tcp, Istio gets TCP routes.
	// +optional
	AppProtocol string `json:"appProtocol,omitempty"`
	// TrafficDistribution is set on the Services.
	// +optional
	// +kubebuilder:validation:Enum=PreferClose;PreferSameZone;PreferSameNode
	TrafficDistribution string `json:"trafficDistribution,omitempty"`
	// PortDiscovery adds the containers' other ports to the Services.
	// +optional
	PortDiscovery bool `json:"portDiscovery,omitempty"`
	// Headless creates the Services with no cluster IP.
	// +optional
	Headless bool `json:"headless,omitempty"`
	// Apex has labels and annotations for the apex Service and the route.
	// +optional
	Apex *Metadata `json:"apex,omitempty"`
	// Primary has labels and annotations for the primary's Service.
	// +optional
	Primary *Metadata `json:"primary,omitempty"`
	// Canary has labels and annotations for the canary's Service.
	// +optional
	Canary *Metadata `json:"canary,omitempty"`
	// UnmanagedMetadata lists the keys of labels and annotations that other tools set. Refit keeps all such keys, listed
	// or not.
	// +optional
	UnmanagedMetadata *MetadataKeys `json:"unmanagedMetadata,omitempty"`
	// Hosts are the host names that the route serves.
	// +optional
	Hosts []string `json:"hosts,omitempty"`
	// Gateways are the Istio gateways that the route applies to. Default: mesh.
	// +optional
	Gateways []string `json:"gateways,omitempty"`
	// Delegation makes the VirtualService a delegate.
	// +optional
	Delegation bool `json:"delegation,omitempty"`
	// GatewayRefs are the HTTPRoute's parents.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	GatewayRefs []ParentReference `json:"gatewayRefs,omitempty"`
	// Match says which requests the route takes. Default: all.
	// +optional
	Match []Match `json:"match,omitempty"`
	// Rewrite changes a request's path or host.
	// +optional
	Rewrite *Rewrite `json:"rewrite,omitempty"`
	// Timeout limits a whole request, retries included.
	// +optional
	Timeout string `json:"timeout,omitempty"`
	// BackendTimeout limits one request to a backend. It is used only with Gateway API.
	// +optional
	BackendTimeout string `json:"backendTimeout,omitempty"`
	// Retries is Istio's retry policy.
	// +optional
	Retries *Retries `json:"retries,omitempty"`
	// Headers edits the headers of requests and responses.
	// +optional
	Headers *Headers `json:"headers,omitempty"`
	// Mirror lists backends that always get copies of requests. It is used only with Gateway API.
	// +optional
	Mirror []Mirror `json:"mirror,omitempty"`
	// CorsPolicy says which cross-origin requests are allowed.
	// +optional
	CorsPolicy *CorsPolicy `json:"corsPolicy,omitempty"`
	// TrafficPolicy is copied to Istio's DestinationRules.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	TrafficPolicy *runtime.RawExtension `json:"trafficPolicy,omitempty"`
	// MeshName belongs to App Mesh, which is not supported.
	// +optional
	MeshName string `json:"meshName,omitempty"`
	// Backends belongs to App Mesh, which is not supported.
	// +optional
	Backends []string `json:"backends,omitempty"`
}

// TargetPortOrNil returns the pods' port, or nil if none is given. A number in quotes is read as that number, since no
// port can have such a name.
func (s *Service) TargetPortOrNil() *intstr.IntOrString {
	if s.TargetPort == nil {
		return nil
	}
	port := intstr.Parse(s.TargetPort.String())
	if port == intstr.FromInt32(0) || port == intstr.FromString("") {
		return nil
	}
	return &port
}

// Metadata has labels and annotations to add to an object.
type Metadata struct {
	// Labels are added to the object's labels.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations are added to the object's annotations.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// MetadataKeys lists labels and annotations.
type MetadataKeys struct {
	// Labels are keys of labels.
	// +optional
	Labels []string `json:"labels,omitempty"`
	// Annotations are keys of annotations.
	// +optional
	Annotations []string `json:"annotations,omitempty"`
}

// ParentReference names a Gateway.
type ParentReference struct {
	// Group is the parent's API group.
	// +optional
	// +kubebuilder:default="gateway.networking.k8s.io"
	Group *string `json:"group,omitempty"`
	// Kind is the parent's kind.
	// +optional
	// +kubebuilder:default=Gateway
	Kind string `json:"kind,omitempty"`
	// Namespace is the parent's namespace.
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// Name is the parent's name.
	Name string `json:"name"`
	// SectionName names one of the parent's listeners.
	// +optional
	SectionName string `json:"sectionName,omitempty"`
	// Port is one of the parent's ports.
	// +optional
	Port int32 `json:"port,omitempty"`
}

// Match is a set of conditions, all of which a request must meet.
type Match struct {
	// Name identifies the match in logs.
	// +optional
	Name string `json:"name,omitempty"`
	// URI matches the request's path.
	// +optional
	URI *StringMatch `json:"uri,omitempty"`
	// Scheme matches the request's scheme.
	// +optional
	Scheme *StringMatch `json:"scheme,omitempty"`
	// Method matches the request's method.
	// +optional
	Method *StringMatch `json:"method,omitempty"`
	// Authority matches the request's host.
	// +optional
	Authority *StringMatch `json:"authority,omitempty"`
	// Headers must all match the request's headers.
	// +optional
	Headers map[string]StringMatch `json:"headers,omitempty"`
	// WithoutHeaders must not match the request's headers.
	// +optional
	WithoutHeaders map[string]StringMatch `json:"withoutHeaders,omitempty"`
	// QueryParams must all match the request's query parameters.
	// +optional
	QueryParams map[string]StringMatch `json:"queryParams,omitempty"`
	// Port is the port that the request was sent to.
	// +optional
	Port int32 `json:"port,omitempty"`
	// Gateways are the gateways that the request may have come through.
	// +optional
	Gateways []string `json:"gateways,omitempty"`
	// IgnoreURICase makes uri ignore case.
	// +optional
	IgnoreURICase bool `json:"ignoreUriCase,omitempty"`
	// SourceLabels are labels that the calling workload must have.
	// +optional
	SourceLabels map[string]string `json:"sourceLabels,omitempty"`
	// SourceNamespace is the namespace that the calling workload must be in.
	// +optional
	SourceNamespace string `json:"sourceNamespace,omitempty"`
}

// StringMatch is one condition on a string.
type StringMatch struct {
	// Exact matches the whole string.
	// +optional
	Exact string `json:"exact,omitempty"`
	// Prefix matches the start of the string.
	// +optional
	Prefix string `json:"prefix,omitempty"`
	// Suffix matches the end of the string.
	// +optional
	Suffix string `json:"suffix,omitempty"`
	// Regex is a regular expression that matches the whole string.
	// +optional
	Regex string `json:"regex,omitempty"`
}

// Rewrite changes a request.
type Rewrite struct {
	// URI is the request's new path.
	// +optional
	URI string `json:"uri,omitempty"`
	// Authority is the request's new host.
	// +optional
	Authority string `json:"authority,omitempty"`
	// Type is ReplaceFullPath, the default, or ReplacePrefixMatch.
	// +optional
	Type string `json:"type,omitempty"`
}

// Retries says when a request is sent again.
type Retries struct {
	// Attempts is how many times a request is retried.
	// +optional
	Attempts int32 `json:"attempts,omitempty"`
	// PerTryTimeout limits each try.
	// +optional
	PerTryTimeout string `json:"perTryTimeout,omitempty"`
	// RetryOn lists the failures that cause a retry.
	// +optional
	RetryOn string `json:"retryOn,omitempty"`
}

// Headers edits the headers of requests and of responses.
type Headers struct {
	// Request edits the headers of requests.
	// +optional
	Request *HeaderEdits `json:"request,omitempty"`
	// Response edits the headers of responses.
	// +optional
	Response *HeaderEdits `json:"response,omitempty"`
}

// HeaderEdits change headers.
type HeaderEdits struct {
	// Set replaces the values of headers.
	// +optional
	Set map[string]string `json:"set,omitempty"`
	// Add appends values to headers.
	// +optional
	Add map[string]string `json:"add,omitempty"`
	// Remove drops headers.
	// +optional
	Remove []string `json:"remove,omitempty"`
}

// Mirror gets a copy of each request.
type Mirror struct {
	// BackendRef names the Service that gets the copies.
	BackendRef BackendReference `json:"backendRef"`
}

// BackendReference names a Service.
type BackendReference struct {
	// Group is the backend's API group.
	// +optional
	Group string `json:"group,omitempty"`
	// Kind is the backend's kind.
	// +optional
	// +kubebuilder:default=Service
	Kind string `json:"kind,omitempty"`
	// Name is the backend's name.
	Name string `json:"name"`
	// Namespace is the backend's namespace.
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// Port is the backend's port.
	// +optional
	Port int32 `json:"port,omitempty"`
}

// CorsPolicy says which cross-origin requests are allowed.
type CorsPolicy struct {
	// AllowOrigin lists origins.
	// +optional
	AllowOrigin []string `json:"allowOrigin,omitempty"`
	// AllowOrigins matches origins.
	// +optional
	AllowOrigins []StringMatch `json:"allowOrigins,omitempty"`
	// AllowMethods lists methods.
	// +optional
	AllowMethods []string `json:"allowMethods,omitempty"`
	// AllowHeaders lists request headers.
	// +optional
	AllowHeaders []string `json:"allowHeaders,omitempty"`
	// ExposeHeaders lists response headers.
	// +optional
	ExposeHeaders []string `json:"exposeHeaders,omitempty"`
	// AllowCredentials allows cookies.
	// +optional
	AllowCredentials bool `json:"allowCredentials,omitempty"`
	// MaxAge is how long the answer to a preflight request may be cached.
	// +optional
	MaxAge string `json:"maxAge,omitempty"`
}
