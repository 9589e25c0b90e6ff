// Package usage reads the CPU and memory that pods use from the API metrics.k8s.io, which metrics-server serves.
// https://kubernetes.io/docs/tasks/debug/debug-cluster/resource-metrics-pipeline/
package usage

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/rest"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
	"k8s.io/utils/clock"
)

// +kubebuilder:rbac:groups=metrics.k8s.io,resources=pods,verbs=list

const (
	timeout = 10 * time.Second
	// A namespace's list is reused for keepFor, so that many runs in one namespace do not each list it. metrics-server has
	// new values only every 15 seconds at best.
	keepFor        = 5 * time.Second
	keptNamespaces = 256
)

// ErrNotServed is returned if the cluster has no such API.
var ErrNotServed = errors.New("the cluster does not serve metrics.k8s.io; install metrics-server")

// Reader lists the usage of pods.
type Reader struct {
	client metricsclient.PodMetricsesGetter
	lists  *cache.LRUExpireCache
}

// NewReader makes no request.
func NewReader(config *rest.Config, httpClient *http.Client, clk clock.PassiveClock) (*Reader, error) {
	client, err := metricsclient.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, fmt.Errorf("setting up a client for metrics.k8s.io: %w", err)
	}
	return &Reader{client: client, lists: cache.NewLRUExpireCacheWithClock(keptNamespaces, clk)}, nil
}

// List returns the latest usage of a namespace's pods. Callers must not change the result.
func (r *Reader) List(ctx context.Context, namespace string) ([]metricsv1beta1.PodMetrics, error) {
	if kept, found := r.lists.Get(namespace); found {
		pods, _ := kept.([]metricsv1beta1.PodMetrics)
		return pods, nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	list, err := r.client.PodMetricses(namespace).List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return nil, ErrNotServed
	}
	if err != nil {
		return nil, fmt.Errorf("asking metrics.k8s.io: %w", err)
	}
	r.lists.Add(namespace, list.Items, keepFor)
	return list.Items, nil
}
