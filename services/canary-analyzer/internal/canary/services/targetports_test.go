package services

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/canarytarget"
)

func listening(ports ...int32) *corev1.PodTemplateSpec {
	var container corev1.Container
	for _, port := range ports {
		container.Ports = append(container.Ports, corev1.ContainerPort{ContainerPort: port})
	}
	return &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}
}

// moment is what the primary's pods and the target declare so many seconds after the user asked for port 9090.
type moment struct {
	seconds         int64
	primary, target *corev1.PodTemplateSpec
	want            int32
}

func TestWhenAUsersNewTargetPortTakesEffect(t *testing.T) {
	old, moved, both := listening(8080), listening(9090), listening(8080, 9090)
	for name, moments := range map[string][]moment{
		"with the promotion of its release, until an undo": {
			{0, old, old, 8080}, {1, old, moved, 8080}, {600, old, moved, 8080},
			{601, moved, moved, 9090}, {602, old, moved, 8080},
		},
		"never if its release is rolled back":      {{1, old, moved, 8080}, {600, old, old, 8080}},
		"with a release that declares both":        {{1, old, both, 8080}, {600, both, both, 9090}},
		"at once if the primary declares it":       {{0, both, both, 9090}, {1, both, both, 9090}},
		"at once if the primary declares no ports": {{0, listening(), listening(), 9090}},
		"after a while if no template declares it": {{29, old, old, 8080}, {30, old, old, 9090}, {31, old, old, 9090}},
	} {
		service := &corev1.Service{Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{tcp("http", 80, "8080")}}}
		asked := canarytarget.OtherPort{TargetPort: intstr.FromInt32(9090), AskedAt: new(metav1.Unix(1e9, 0))}
		setOtherPorts(service, canarytarget.OtherPorts{"80/TCP": asked})
		for _, at := range moments {
			pods := Pods{Template: at.primary, Latest: at.target, Now: time.Unix(1e9+at.seconds, 0)}
			ports, others := pods.UsersPorts(service)
			service.Spec.Ports = ports
			setOtherPorts(service, others)
			if got := ports[0].TargetPort.IntVal; got != at.want {
				t.Errorf("%s: after %d seconds it is %d, want %d", name, at.seconds, got, at.want)
			}
		}
	}
}

func TestWhenACanarysNewTargetPortTakesEffect(t *testing.T) {
	old, moved := listening(8080), listening(9090)
	for name, moments := range map[string][]moment{
		"with the promotion of its release, until an undo": {
			{0, old, moved, 8080}, {1, moved, moved, 9090}, {2, old, moved, 8080},
		},
		"at once if no template declares it": {{0, old, old, 9090}},
	} {
		service := &corev1.Service{Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{tcp("http", 80, "8080")}}}
		for _, at := range moments {
			pods := Pods{Template: at.primary, Latest: at.target}
			ports, others := pods.ownPorts(service, []corev1.ServicePort{tcp("http", 80, "9090")})
			service.Spec.Ports = ports
			setOtherPorts(service, others)
			if got := ports[0].TargetPort.IntVal; got != at.want {
				t.Errorf("%s: after %d seconds it is %d, want %d", name, at.seconds, got, at.want)
			}
		}
	}
}

func TestATargetPortThatNoTemplateDeclaresIsDoubted(t *testing.T) {
	for name, test := range map[string]struct {
		given, present string
		template       *corev1.PodTemplateSpec
		doubted        bool
	}{
		"a mistyped name":                     {"htpp", "8080", listening(), true},
		"a mistyped number":                   {"8081", "8080", listening(8080), true},
		"none, where the pods need one":       {"0", "8080", listening(8080), true},
		"a declared port":                     {"9090", "8080", listening(8080, 9090), false},
		"a number, where nothing is declared": {"8081", "8080", listening(), false},
		"the port that is in use":             {"proxy", "proxy", listening(8080), false},
	} {
		canary := &flagger.Canary{}
		canary.Spec.Service = flagger.Service{Name: "web", Port: 80, TargetPort: new(intstr.Parse(test.given))}
		serving := corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "web-primary"}}
		serving.Spec.Ports = []corev1.ServicePort{tcp("http", 80, test.present)}
		keeper := Keeper{Canary: canary, Stored: []corev1.Service{serving}}
		_, working, doubted := keeper.DoubtedTargetPort(test.template, test.template)
		if doubted != test.doubted || working.String() != test.present {
			t.Errorf("%s: got %t, with %s working", name, doubted, &working)
		}
	}
}
