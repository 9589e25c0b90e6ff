package bench

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
)

// stallTime is how long a fleet may go with no pod changing before a wait is given up.
const stallTime = 2 * time.Minute

// sidecars follows the fleet by one watch, so that Refit and the floor are timed by the same means and
// no polling loads the API server.
type sidecars struct {
	clock   clock.Clock
	changed chan struct{}

	mu sync.Mutex
	// running counts the pods that are up, by their sidecar's image.
	running map[string]int
	// firstGiven is when a running pod's spec was first changed to each image, since the last reset.
	firstGiven map[string]time.Time
}

func watchSidecars(ctx context.Context, config *rest.Config, clock clock.Clock) (*sidecars, error) {
	config = rest.CopyConfig(config)
	config.ContentType = runtime.ContentTypeProtobuf
	api, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	s := &sidecars{
		clock:      clock,
		changed:    make(chan struct{}, 1),
		running:    map[string]int{},
		firstGiven: map[string]time.Time{},
	}
	informer := coreinformers.NewPodInformer(api, namespace, 0, cache.Indexers{})
	_, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(pod any) { s.record(nil, pod) },
		UpdateFunc: s.record,
		DeleteFunc: func(pod any) { s.record(pod, nil) },
	})
	if err != nil {
		return nil, fmt.Errorf("watching pods: %w", err)
	}
	go informer.RunWithContext(ctx)
	return s, nil
}

// sidecarOf returns the image that a pod's spec gives its sidecar, and whether that runs and is ready.
func sidecarOf(object any) (image string, up bool) {
	pod, ok := object.(*corev1.Pod)
	if !ok {
		return "", false
	}
	for _, container := range pod.Spec.Containers {
		if container.Name == sidecar {
			image = container.Image
		}
	}
	return image, slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		return status.Name == sidecar && status.Image == image && status.State.Running != nil && status.Ready
	})
}

func (s *sidecars) record(before, after any) {
	now := s.clock.Now()
	old, wasUp := sidecarOf(before)
	image, up := sidecarOf(after)
	s.mu.Lock()
	defer s.mu.Unlock()
	if wasUp {
		s.running[old]--
	}
	if up {
		s.running[image]++
	}
	if old != "" && old != image && s.firstGiven[image].IsZero() {
		s.firstGiven[image] = now
	}
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *sidecars) reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.firstGiven)
}

func (s *sidecars) state(image string) (running int, firstGiven time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running[image], s.firstGiven[image]
}

// await waits until so many pods run an image.
func (s *sidecars) await(ctx context.Context, image string, pods int) error {
	return s.until(ctx, func() error {
		if running, _ := s.state(image); running != pods {
			return fmt.Errorf("%d of %d pods run %s", running, pods, image)
		}
		return nil
	})
}

// awaitGiven returns when the first pod was patched to an image.
func (s *sidecars) awaitGiven(ctx context.Context, image string) (at time.Time, err error) {
	err = s.until(ctx, func() error {
		if _, at = s.state(image); at.IsZero() {
			return fmt.Errorf("no pod has been given %s", image)
		}
		return nil
	})
	return at, err
}

func (s *sidecars) until(ctx context.Context, check func() error) error {
	stalled := s.clock.NewTimer(stallTime)
	defer stalled.Stop()
	for {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-s.changed:
			stalled.Reset(stallTime)
		case <-stalled.C():
			return fmt.Errorf("no pod has changed for %s: %w", stallTime, err)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
