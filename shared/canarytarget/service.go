package canarytarget

import (
	"cmp"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	// SelectorAnnotation is the selector that the user has given a Service which now selects the primary's pods.
	SelectorAnnotation = "refit.dev/original-selector"
	// OtherPortsAnnotation is a Service's OtherPorts, as JSON.
	OtherPortsAnnotation = "refit.dev/other-target-ports"
)

// UsersSelector returns the selector that the user has given a Service, or nil if that was not recorded.
func UsersSelector(service *corev1.Service) labels.Set {
	selector, err := labels.ConvertSelectorToLabelsMap(service.Annotations[SelectorAnnotation])
	if err != nil || len(selector) == 0 {
		return nil
	}
	return selector
}

// OtherPorts has a second targetPort for some of a Service's ports, by their PortKey.
//
// A release can move the app to another port, and change the Service along with the template. The primary's pods
// listen on the old port until the promotion, and again after an undo. So the Service has one targetPort in its spec
// and the other here, and canary-analyzer swaps them when the primary's template changes.
type OtherPorts map[string]OtherPort

// OtherPort is a targetPort that a Service is not using now.
type OtherPort struct {
	TargetPort intstr.IntOrString `json:"targetPort"`
	// AskedAt is when the user applied it. It is absent once the port is known to belong to a release.
	AskedAt *metav1.Time `json:"askedAt,omitempty"`
	// ForRelease is set from then until the release is promoted. A port with neither is one that the Service had before.
	ForRelease bool `json:"forRelease,omitempty"`
}

// Asked reports whether the user has asked for the port, and the Service has not had it yet.
func (p OtherPort) Asked() bool { return p.AskedAt != nil || p.ForRelease }

// PortKey identifies a port of a Service, as in 80/TCP.
func PortKey(port corev1.ServicePort) string {
	return fmt.Sprint(port.Port, "/", cmp.Or(port.Protocol, corev1.ProtocolTCP))
}

// OtherPortsOf reads a Service's OtherPortsAnnotation. One that is missing or damaged lists no port.
func OtherPortsOf(service *corev1.Service) OtherPorts {
	var ports OtherPorts
	if json.Unmarshal([]byte(service.Annotations[OtherPortsAnnotation]), &ports) != nil || ports == nil {
		return OtherPorts{}
	}
	return ports
}

// String returns the annotation's value, which is empty if there are no ports.
func (p OtherPorts) String() string {
	if len(p) == 0 {
		return ""
	}
	// Ports and times always encode.
	data, _ := json.Marshal(p)
	return string(data)
}

// UnmarkService removes the Canary's label and notes from a Service.
func UnmarkService(service *corev1.Service) {
	delete(service.Labels, refit.CanaryLabel)
	delete(service.Annotations, SelectorAnnotation)
	delete(service.Annotations, OtherPortsAnnotation)
}
