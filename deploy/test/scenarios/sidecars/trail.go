package sidecars

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// trail records every version of a namespace's pods in full, for checks that need more than observe.History has.
type trail struct {
	mu   sync.Mutex
	pods []*corev1.Pod
}

// follow records the writes from now until the scenario ends.
func (s *scenario) follow(namespace string) *trail {
	s.Helper()
	var list corev1.PodList
	s.must(s.user.List(s.Context(), &list, client.InNamespace(namespace)))
	watcher, err := watchtools.NewRetryWatcherWithContext(s.Context(), list.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return s.user.Watch(ctx, &corev1.PodList{}, &client.ListOptions{Namespace: namespace, Raw: &options})
		},
	})
	s.must(err)
	t := &trail{}
	go func() {
		for event := range watcher.ResultChan() {
			if pod, ok := event.Object.(*corev1.Pod); ok {
				t.mu.Lock()
				t.pods = append(t.pods, pod)
				t.mu.Unlock()
			}
		}
	}()
	return t
}

func (t *trail) versions() []*corev1.Pod {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.pods)
}

// awaitTrail returns the versions so far, once they include these pods' as they are now.
func (s *scenario) awaitTrail(pods []corev1.Pod) []*corev1.Pod {
	s.Helper()
	for _, pod := range pods {
		s.eventually(func(context.Context) error {
			seen := slices.ContainsFunc(s.trail.versions(), func(p *corev1.Pod) bool {
				return p.ResourceVersion == pod.ResourceVersion
			})
			return claim(seen, "the watch on pod %s is behind", pod.Name)
		})
	}
	return s.trail.versions()
}

func statusOf(pod *corev1.Pod, container string) corev1.ContainerStatus {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.Name == container {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

func ready(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
