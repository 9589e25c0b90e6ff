package services

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// Ports returns those of a Service for pods with a template.
func Ports(service *flagger.Service, template *corev1.PodTemplateSpec) []corev1.ServicePort {
	main := corev1.ServicePort{
		Name: cmp.Or(
			service.PortName,
			"http",
		),
		Protocol:   corev1.ProtocolTCP,
		Port:       service.Port,
		TargetPort: intstr.FromInt32(service.Port),
	}
	if given := service.TargetPort; given != nil && given.String() != "0" && given.String() != "" {
		main.TargetPort = *given
	}
	if service.AppProtocol != "" {
		main.AppProtocol = &service.AppProtocol
	}
	ports := []corev1.ServicePort{main}
	for _, container := range template.Spec.Containers {
		if !service.PortDiscovery || container.Name == "istio-proxy" || container.Name == "envoy" {
			continue
		}
		for i, port := range container.Ports {
			found := corev1.ServicePort{
				Protocol:   cmp.Or(port.Protocol, corev1.ProtocolTCP),
				Port:       port.ContainerPort,
				TargetPort: intstr.FromInt32(port.ContainerPort),
			}
			found.Name = cmp.Or(port.Name, fmt.Sprintf("%s-%s-%d", strings.ToLower(string(found.Protocol)), container.Name, i))
			// A Service cannot have a name or a number twice.
			clashes := func(other corev1.ServicePort) bool {
				return other.Name == found.Name || (other.Port == found.Port && other.Protocol == found.Protocol)
			}
			if main.TargetPort != found.TargetPort && main.TargetPort != intstr.FromString(port.Name) &&
				!slices.ContainsFunc(ports, clashes) {
				ports = append(ports, found)
			}
		}
	}
	return ports
}
