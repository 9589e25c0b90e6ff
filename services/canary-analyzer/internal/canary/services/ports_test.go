package services

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

func TestPortDiscoveryAddsEachOtherPortOnce(t *testing.T) {
	template := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{
		{Name: "app", Ports: []corev1.ContainerPort{
			{Name: "web", ContainerPort: 8080},
			{Name: "metrics", ContainerPort: 9090},
			{ContainerPort: 5353, Protocol: corev1.ProtocolUDP},
		}},
		{Name: "exporter", Ports: []corev1.ContainerPort{{Name: "metrics", ContainerPort: 9100}, {ContainerPort: 80}}},
		{Name: "istio-proxy", Ports: []corev1.ContainerPort{{ContainerPort: 15090}}},
	}}}
	for want, spec := range map[string]flagger.Service{
		"[http:80:80]": {Port: 80},
		"[http:80:web metrics:9090:9090 udp-app-2:5353:5353]": {
			Port: 80, TargetPort: new(intstr.FromString("web")), PortDiscovery: true,
		},
		"[grpc:80:8080 metrics:9090:9090 udp-app-2:5353:5353]": {
			Port: 80, PortName: "grpc", TargetPort: new(intstr.FromInt32(8080)), PortDiscovery: true,
		},
	} {
		if got := describe(Ports(&spec, nil, template)); got != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func describe(ports []corev1.ServicePort) string {
	var all []string
	for _, port := range ports {
		all = append(all, fmt.Sprintf("%s:%d:%s", port.Name, port.Port, port.TargetPort.String()))
	}
	return fmt.Sprint(all)
}

func tcp(name string, port int32, target string) corev1.ServicePort {
	return corev1.ServicePort{Name: name, Protocol: corev1.ProtocolTCP, Port: port, TargetPort: intstr.Parse(target)}
}

func TestTheCanarysServicesHaveEveryPortOfTheUsers(t *testing.T) {
	both := []corev1.ServicePort{tcp("web", 8080, "http"), tcp("admin", 9000, "9001")}
	for want, test := range map[string]struct {
		spec  flagger.Service
		users []corev1.ServicePort
	}{
		"[web:8080:http admin:9000:9001]": {flagger.Service{Port: 8080}, both},
		"[grpc:8080:81 admin:9000:9001]": {
			flagger.Service{Port: 8080, PortName: "grpc", TargetPort: new(intstr.FromString("81"))}, both,
		},
		"[http:80:80 tcp-8080:8080:8080]": {flagger.Service{Port: 80}, []corev1.ServicePort{tcp("", 8080, "8080")}},
		"[http-80:80:80 http:8080:8080]":  {flagger.Service{Port: 80}, []corev1.ServicePort{tcp("http", 8080, "8080")}},
	} {
		if got := describe(Ports(&test.spec, test.users, &corev1.PodTemplateSpec{})); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTheUsersServiceIsRedirectedAndRestored(t *testing.T) {
	keeper := Keeper{Canary: &flagger.Canary{ObjectMeta: metav1.ObjectMeta{Name: "web"}}}
	original := &corev1.Service{Spec: corev1.ServiceSpec{
		Selector: map[string]string{"app": "web"},
		Ports:    []corev1.ServicePort{{Name: "http", Port: 80, NodePort: 30080}, tcp("admin", 9000, "9000")},
	}}
	users := original.DeepCopy()
	for range 2 {
		keeper.redirect(users, labels.Set{"app": "web-primary"}, Pods{})
	}
	if users.Spec.Selector["app"] != "web-primary" || !slices.Equal(users.Spec.Ports, original.Spec.Ports) {
		t.Errorf("redirected to %+v", users.Spec)
	}
	restore(users, nil)
	if !equality.Semantic.DeepEqual(users, original) {
		t.Errorf("restored to %+v", users)
	}
}
