package services

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// Ports returns the ports of a Service for pods with this template: the one that the Canary names and, with
// portDiscovery, the containers' other ports.
func Ports(service *flagger.Service, template *corev1.PodTemplateSpec) []corev1.ServicePort {
	main := mainPort(service)
	ports := []corev1.ServicePort{main}
	if !service.PortDiscovery {
		return ports
	}
	for _, container := range template.Spec.Containers {
		// As in Flagger, a mesh proxy's ports are not the app's.
		if container.Name == "istio-proxy" || container.Name == "envoy" {
			continue
		}
		for i, port := range container.Ports {
			discovered := discoveredPort(container.Name, i, port)
			isMain := main.TargetPort == discovered.TargetPort || main.TargetPort == intstr.FromString(port.Name)
			if !isMain && !clashes(discovered, ports) {
				ports = append(ports, discovered)
			}
		}
	}
	return ports
}

func mainPort(service *flagger.Service) corev1.ServicePort {
	port := corev1.ServicePort{
		Name:       cmp.Or(service.PortName, "http"),
		Protocol:   corev1.ProtocolTCP,
		Port:       service.Port,
		TargetPort: intstr.FromInt32(service.Port),
	}
	if given := service.TargetPort; given != nil && given.String() != "0" && given.String() != "" {
		port.TargetPort = *given
	}
	if service.AppProtocol != "" {
		port.AppProtocol = &service.AppProtocol
	}
	return port
}

func discoveredPort(container string, index int, port corev1.ContainerPort) corev1.ServicePort {
	protocol := cmp.Or(port.Protocol, corev1.ProtocolTCP)
	return corev1.ServicePort{
		Name:       cmp.Or(port.Name, fmt.Sprintf("%s-%s-%d", strings.ToLower(string(protocol)), container, index)),
		Protocol:   protocol,
		Port:       port.ContainerPort,
		TargetPort: intstr.FromInt32(port.ContainerPort),
	}
}

// clashes reports whether the API server would refuse port beside the others, for having a name or a number twice.
func clashes(port corev1.ServicePort, others []corev1.ServicePort) bool {
	return slices.ContainsFunc(others, func(other corev1.ServicePort) bool {
		return other.Name == port.Name || (other.Port == port.Port && other.Protocol == port.Protocol)
	})
}

// keepingNodePorts returns the wanted ports, with the node ports that the stored ones were given. If only their order
// differs it returns stored, so that nothing is written.
func keepingNodePorts(stored, wanted []corev1.ServicePort) []corev1.ServicePort {
	ports := slices.Clone(wanted)
	same := len(stored) == len(wanted)
	for i := range ports {
		j := slices.IndexFunc(stored, func(port corev1.ServicePort) bool {
			return port.Name == ports[i].Name || port.Port == ports[i].Port
		})
		if j < 0 {
			same = false
			continue
		}
		ports[i].NodePort = stored[j].NodePort
		same = same && equality.Semantic.DeepEqual(ports[i], stored[j])
	}
	if same {
		return stored
	}
	return ports
}
