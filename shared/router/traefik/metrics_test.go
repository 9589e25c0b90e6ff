package traefik

import (
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/router"
)

func metricsOf(namespace, name string) router.RequestMetrics {
	canary := &flagger.Canary{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}}
	canary.Spec.Service = flagger.Service{Name: name, Port: 80}
	return requestMetrics(canary, router.CanaryPods{})
}

func TestTheBuiltinMetricsMatchOnlyTheCanarysBackend(t *testing.T) {
	quoted := strings.TrimPrefix(metricsOf("shop", "web").Matchers[0], "service=~")
	pattern := regexp.MustCompile("^(" + strings.Trim(quoted, `"`) + ")$")
	for backend, want := range map[string]bool{
		"shop-web-canary-80":                true,
		"shop-web-canary-http":              true,
		"shop_web_wrr_1_shop_web-canary_80": true,
		"shop-web-canary-8080":              false,
		"shop-web-canary-api-primary-80":    false,
		"shop-web-primary-80":               false,
	} {
		if got := pattern.MatchString(backend + "@kubernetescrd"); got != want {
			t.Errorf("%s: got %t", backend, got)
		}
	}
}

func TestAServiceWithTheSameNameInTraefikIsRecognised(t *testing.T) {
	for _, c := range []struct {
		namespace, name string
		port            int32
		want            bool
	}{
		{"shop", "eu-web-canary", 80, false},
		{"shop-eu", "web-canary", 80, true},
		{"shop--eu", "web-canary", 80, true},
		{"shop-eu", "web-canary", 81, false},
		{"shop-eu", "web", 80, false},
	} {
		other := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: c.name}}
		other.Spec.Ports = []corev1.ServicePort{{Port: c.port}}
		if got := metricsOf("shop", "eu-web").AlsoCounts(other); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
