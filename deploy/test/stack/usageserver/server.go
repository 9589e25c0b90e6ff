// Package usageserver stands in for metrics-server. It serves the simulated pods' CPU and memory as the aggregated API
// metrics.k8s.io, so a request is authorised and proxied by the real API server.
// https://kubernetes.io/docs/concepts/extend-kubernetes/api-extension/apiserver-aggregation/
package usageserver

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

const (
	groupVersion = "metrics.k8s.io/v1beta1"
	apiPath      = "/apis/" + groupVersion
	apiServices  = "/apis/apiregistration.k8s.io/v1/apiservices"
	apiService   = "v1beta1.metrics.k8s.io"
	serviceName  = "metrics-server"
)

// Server is a running stand-in.
type Server struct {
	cluster    kubernetes.Interface
	resolution time.Duration
	https      *httptest.Server
}

// Start returns once the API server serves the API. The pods get new values at the interval resolution.
func Start(ctx context.Context, config *rest.Config, resolution time.Duration) (*Server, error) {
	cluster, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	s := &Server{cluster: cluster, resolution: resolution}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+apiPath, serveDiscovery)
	mux.HandleFunc("GET "+apiPath+"/namespaces/{namespace}/pods", s.servePods)
	s.https = httptest.NewTLSServer(mux)
	if err := s.register(ctx); err != nil {
		s.Stop()
		return nil, fmt.Errorf("registering %s: %w", groupVersion, err)
	}
	return s, nil
}

// Stop leaves the API registered, and so unavailable.
func (s *Server) Stop() { s.https.Close() }

// register uses an ExternalName, because a loopback address is not valid as an endpoint of a Service.
func (s *Server) register(ctx context.Context) error {
	address := netip.MustParseAddrPort(s.https.Listener.Addr().String())
	_, err := s.cluster.CoreV1().Services(metav1.NamespaceSystem).Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: serviceName},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: address.Addr().String()},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	manifest := fmt.Appendf(nil, `{"metadata": {"name": %q}, "spec": {
		"group": "metrics.k8s.io", "version": "v1beta1", "groupPriorityMinimum": 100, "versionPriority": 100,
		"insecureSkipTLSVerify": true, "service": {"namespace": %q, "name": %q, "port": %d}}}`,
		apiService, metav1.NamespaceSystem, serviceName, address.Port())
	api := s.cluster.Discovery().RESTClient()
	create := api.Post().AbsPath(apiServices).SetHeader("Content-Type", "application/json").Body(manifest)
	if err := create.Do(ctx).Error(); err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		return api.Get().AbsPath(apiPath).Do(ctx).Error() == nil, nil
	})
}

func serveDiscovery(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(metav1.APIResourceList{
		TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
		GroupVersion: groupVersion,
		APIResources: []metav1.APIResource{{Name: "pods", Kind: "PodMetrics", Namespaced: true, Verbs: []string{"list"}}},
	})
}

func (s *Server) servePods(w http.ResponseWriter, r *http.Request) {
	pods, err := s.cluster.CoreV1().Pods(r.PathValue("namespace")).List(r.Context(), metav1.ListOptions{})
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	list := metricsv1beta1.PodMetricsList{TypeMeta: metav1.TypeMeta{APIVersion: groupVersion, Kind: "PodMetricsList"}}
	for i := range pods.Items {
		if usage, known := usageOf(&pods.Items[i], time.Now().Truncate(s.resolution), s.resolution); known {
			list.Items = append(list.Items, usage)
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(list)
}

// usageOf leaves out a pod until all its containers have run for a whole window. metrics-server too needs two readings
// of each. https://github.com/kubernetes-sigs/metrics-server/blob/master/pkg/storage/pod.go
func usageOf(pod *corev1.Pod, at time.Time, window time.Duration) (metricsv1beta1.PodMetrics, bool) {
	usage := metricsv1beta1.PodMetrics{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels},
		Timestamp:  metav1.NewTime(at),
		Window:     metav1.Duration{Duration: window},
	}
	for _, container := range pod.Status.ContainerStatuses {
		if running := container.State.Running; running == nil || running.StartedAt.Add(window).After(at) {
			return usage, false
		}
		memory := "100Mi"
		if strings.HasSuffix(container.Image, "-hungry") {
			memory = "400Mi"
		}
		usage.Containers = append(usage.Containers, metricsv1beta1.ContainerMetrics{
			Name: container.Name,
			Usage: corev1.ResourceList{
				corev1.ResourceCPU:    resource.MustParse("50123456n"),
				corev1.ResourceMemory: resource.MustParse(memory),
			},
		})
	}
	return usage, len(usage.Containers) > 0
}
