package services

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/canarytarget"
)

// Ports returns the ports of a Service for pods with this template: the one that the Canary names, those of the user's
// own apex Service and, with portDiscovery, the containers' other ports.
func Ports(
	service *flagger.Service,
	users []corev1.ServicePort,
	template *corev1.PodTemplateSpec,
) []corev1.ServicePort {
	main := mainPort(service, users)
	ports := []corev1.ServicePort{main}
	for _, port := range users {
		port.NodePort = 0
		// A Service's only port may have no name. One of several must have.
		port.Name = cmp.Or(port.Name, fmt.Sprintf("%s-%d", strings.ToLower(string(port.Protocol)), port.Port))
		if !clashes(port, ports) {
			ports = append(ports, port)
		}
	}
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

// mainPort is the port that the Canary names. What the Canary does not say of it comes from the user's own port of that
// number, if there is one.
func mainPort(service *flagger.Service, users []corev1.ServicePort) corev1.ServicePort {
	port := corev1.ServicePort{
		Protocol:   corev1.ProtocolTCP,
		Port:       service.Port,
		TargetPort: intstr.FromInt32(service.Port),
	}
	isMain := func(each corev1.ServicePort) bool { return canarytarget.PortKey(each) == canarytarget.PortKey(port) }
	if i := slices.IndexFunc(users, isMain); i >= 0 {
		port = users[i]
		port.NodePort = 0
	}

	port.Name = cmp.Or(service.PortName, port.Name, "http")
	// The user's Ingress may refer to their other port by this name.
	if slices.ContainsFunc(users, func(each corev1.ServicePort) bool { return each.Name == port.Name && !isMain(each) }) {
		port.Name = fmt.Sprintf("%s-%d", port.Name, port.Port)
	}
	port.TargetPort = ptr.Deref(service.TargetPortOrNil(), port.TargetPort)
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
			return canarytarget.PortKey(port) == canarytarget.PortKey(ports[i]) || port.Name == ports[i].Name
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
