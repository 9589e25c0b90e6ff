package embedded_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"refit.dev/deploy/test/stack/embedded"
	"refit.dev/deploy/test/stack/process"
	"refit.dev/deploy/test/stack/promserver"
	"refit.dev/deploy/test/stack/simnode/trafficsim"
)

func TestPrometheusScrapesTheSimulatedPods(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	dir := t.TempDir()
	stack, err := embedded.Start(ctx, embedded.Options{
		TempDir: dir, Prometheus: true, PrometheusLogin: promserver.Login{Username: "refit", Password: "p@ss: word"},
	})
	must(t, err)
	t.Cleanup(func() { _ = stack.Stop() })
	client, err := kubernetes.NewForConfig(stack.Access().Config)
	must(t, err)
	prometheus := stack.Prometheus()
	awaitErrors := func(container string, above, below float64) {
		t.Helper()
		must(t, prometheus.Await(ctx, fmt.Sprintf(
			`sum(rate(http_requests_total{%[1]s,code="500"}[3s])) / sum(rate(http_requests_total{%[1]s}[3s])) > %g < %g`,
			fmt.Sprintf(`namespace="default",pod="web",container=%q,job!="",instance=~"198.18.*"`, container), above, below)))
	}

	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: corev1.PodSpec{
		Containers: []corev1.Container{{Name: "shop", Image: "shop:1"}, {Name: "proxy", Image: "proxy:1-flaky"}},
	}}
	eventually(t, "the pod is admitted", func() bool {
		_, err := client.CoreV1().Pods("default").Create(ctx, pod, metav1.CreateOptions{})
		return err == nil
	})
	awaitErrors("shop", 0.001, 0.003)
	awaitErrors("proxy", 0.045, 0.055)

	namespace, err := client.CoreV1().Namespaces().Get(ctx, "default", metav1.GetOptions{})
	must(t, err)
	metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, trafficsim.OutageAnnotation, "0.2")
	_, err = client.CoreV1().Namespaces().Update(ctx, namespace, metav1.UpdateOptions{})
	must(t, err)
	awaitErrors("shop", 0.19, 0.21)

	ready := process.HTTPOK(prometheus.URL() + "/-/ready")
	if err := ready(ctx); err == nil || !strings.Contains(err.Error(), "401") {
		t.Errorf("without the password: got %v, want 401", err)
	}

	must(t, prometheus.Stop(ctx))
	stopped := time.Now()
	if _, err := prometheus.Query(ctx, "up"); err == nil {
		t.Error("a stopped server answered")
	}
	must(t, prometheus.Start(ctx))
	must(
		t,
		prometheus.Await(
			ctx,
			fmt.Sprintf(`http_request_duration_seconds_bucket{pod="web",status="200",le="0.25"} @ %d`, stopped.Unix()),
		),
	)

	must(t, stack.Stop())
	expectNothingLeft(t, dir)
}
