package story

import (
	"context"
	"fmt"
	"net"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/simnode/trafficsim"
)

const (
	stockNamespace = "store-backend"
	stockService   = "stock"
	// scrapeLimit is far longer than Prometheus needs to find new pods.
	scrapeLimit = 2 * time.Minute
)

// startTraffic starts the requests, and returns once Prometheus sees them in both containers of every pod.
func (s *store) startTraffic(ctx context.Context) error {
	if s.options.Traffic {
		address, err := s.addressOf(ctx, storeNamespace, workload)
		if err != nil {
			return err
		}
		s.stopTraffic = s.options.GenerateTraffic(ctx, address)
	}
	ctx, cancel := context.WithTimeout(ctx, scrapeLimit)
	defer cancel()
	return s.options.Prometheus.Await(ctx,
		fmt.Sprintf(`count(rate(http_requests_total{namespace=%q,code="200"}[2s]) > 0) == %d`, storeNamespace, 2*replicas))
}

// failStock makes the shops' dependency fail a share of requests. Simulated pods call nothing, so
// there the nodes are told instead.
func (s *store) failStock(ctx context.Context, share float64) error {
	if !s.options.Traffic {
		_, err := s.user.Kubectl(ctx, "annotate", "--overwrite", "namespace", storeNamespace,
			fmt.Sprintf("%s=%g", trafficsim.OutageAnnotation, share))
		return err
	}
	// The API server reaches pods even where this process cannot.
	path := fmt.Sprintf("/api/v1/namespaces/%s/services/%s:80/proxy/failure-share", stockNamespace, stockService)
	return user.Await(ctx, func(ctx context.Context) error {
		_, err := s.user.KubectlWith(ctx, fmt.Sprint(share), "replace", "--raw", path, "--filename", "-")
		return err
	})
}

func (s *store) addressOf(ctx context.Context, namespace, name string) (string, error) {
	var service corev1.Service
	if err := s.user.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &service); err != nil {
		return "", err
	}
	return net.JoinHostPort(service.Spec.ClusterIP, "80"), nil
}
