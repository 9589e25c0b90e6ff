package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/deploy/images/catalog"
)

// testNode checks the harness itself, so that its faults are not taken for Refit's.
func (r *rig) testNode(t *testing.T) {
	core, name := r.client.CoreV1(), metav1.ObjectMeta{Name: "shop", Labels: map[string]string{"app": "shop"}}
	pods, services := core.Pods(metav1.NamespaceDefault), core.Services(metav1.NamespaceDefault)
	_, err := pods.Create(t.Context(), &corev1.Pod{ObjectMeta: name, Spec: corev1.PodSpec{Containers: []corev1.Container{
		{Name: "shop", Image: catalog.Registry + "/examples/shop:2"},
		{Name: "proxy", Image: catalog.Registry + "/examples/proxy:1"},
	}}}, metav1.CreateOptions{})
	must(t, err)
	service, err := services.Create(t.Context(), &corev1.Service{ObjectMeta: name, Spec: corev1.ServiceSpec{
		Selector: name.Labels,
		Ports:    []corev1.ServicePort{{Port: 80, TargetPort: intstr.FromInt32(8081)}},
	}}, metav1.CreateOptions{})
	must(t, err)

	eventually(t, "the Service leads through the proxy to the shop", func(ctx context.Context) error {
		page, err := fetch(ctx, "http://"+net.JoinHostPort(service.Spec.ClusterIP, "80"))
		if err == nil && string(page) != "shop 2\n" {
			return fmt.Errorf("it answered %q", page)
		}
		return err
	})
	pod, err := pods.Get(t.Context(), name.Name, metav1.GetOptions{})
	must(t, err)
	for _, status := range pod.Status.ContainerStatuses {
		if !strings.Contains(status.ImageID, "@sha256:") {
			t.Errorf("%s has image ID %q, so it was not pulled", status.Name, status.ImageID)
		}
	}
	must(t, errors.Join(
		services.Delete(t.Context(), name.Name, metav1.DeleteOptions{}),
		pods.Delete(t.Context(), name.Name, metav1.DeleteOptions{}),
	))
}

func fetch(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}
