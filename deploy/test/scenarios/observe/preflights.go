package observe

import (
	"context"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Preflights follows the preflight pods, which Refit runs only to pull images.
type Preflights struct {
	mu     sync.Mutex
	pulled map[string]bool
}

// WatchPreflights follows a namespace until ctx ends.
func WatchPreflights(ctx context.Context, api client.WithWatch, namespace string) (*Preflights, error) {
	p := &Preflights{pulled: map[string]bool{}}
	return p, follow(ctx, api, &corev1.PodList{}, namespace, func(pod *corev1.Pod, _ bool) {
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, status := range pod.Status.ContainerStatuses {
			if pod.Labels["refit.dev/preflight"] != "" && status.ImageID != "" {
				p.pulled[pod.Spec.NodeName] = true
			}
		}
	})
}

// Nodes returns the sorted names of the nodes on which a preflight pod has pulled its image.
func (p *Preflights) Nodes() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Sorted(maps.Keys(p.pulled))
}
