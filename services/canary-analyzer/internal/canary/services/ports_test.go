package services

import (
	"fmt"
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
		var got []string
		for _, port := range Ports(&spec, template) {
			got = append(got, fmt.Sprintf("%s:%d:%s", port.Name, port.Port, port.TargetPort.String()))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestTheUsersOwnServiceKeepsItsNodePortAndRemembersItsSelector(t *testing.T) {
	keeper := Keeper{Canary: &flagger.Canary{ObjectMeta: metav1.ObjectMeta{UID: "canary"}}}
	users := &corev1.Service{Spec: corev1.ServiceSpec{
		Selector: map[string]string{"app": "web"},
		Ports:    []corev1.ServicePort{{Name: "http", Port: 80, NodePort: 30080}},
	}}
	wanted := Wanted{
		Spec: corev1.ServiceSpec{
			Selector: map[string]string{"app": "web-primary"},
			Ports:    []corev1.ServicePort{{Name: "http", Port: 8080}},
		},
		Metadata: flagger.Metadata{Labels: map[string]string{"from": "canary"}},
	}
	keeper.apply(users, wanted)
	keeper.apply(users, wanted)
	if port := users.Spec.Ports[0]; port.Port != 8080 || port.NodePort != 30080 {
		t.Errorf("got %+v", port)
	}
	if users.Annotations[originalSelectorAnnotation] != "app=web" || len(users.Labels) > 0 {
		t.Errorf("got %+v", users.ObjectMeta)
	}
}

func TestALabelThatTheCanaryDropsGoesAndOthersStay(t *testing.T) {
	own := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"theirs": "1"}}}
	applyMetadata(own, Wanted{Metadata: flagger.Metadata{Labels: map[string]string{"old": "1"}}})
	applyMetadata(own, Wanted{Metadata: flagger.Metadata{Labels: map[string]string{"new": "1"}}})
	if want := map[string]string{"theirs": "1", "new": "1"}; !maps.Equal(own.Labels, want) {
		t.Errorf("got %v, want %v", own.Labels, want)
	}
}
