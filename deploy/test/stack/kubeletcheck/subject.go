package kubeletcheck

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	typedcore "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

// subject is one check and its pod. It watches the pod, so that it misses no short-lived state.
type subject struct {
	*testing.T
	client  kubernetes.Interface
	pods    typedcore.PodInterface
	name    string
	watcher watch.Interface
	history []*corev1.Pod
	gone    bool
}

func (s *subject) create(pod *corev1.Pod) {
	s.Helper()
	pod.GenerateName = "check-"
	pod.Spec.AutomountServiceAccountToken = new(false)
	created, err := s.pods.Create(s.Context(), pod, metav1.CreateOptions{})
	if err != nil {
		s.Fatal(err)
	}
	s.name = created.Name
	s.watcher, err = watchtools.NewRetryWatcherWithContext(s.Context(), created.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = "metadata.name=" + s.name
			return s.pods.Watch(ctx, options)
		},
	})
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(s.watcher.Stop)
}

// launch creates a pod and returns it once it is ready.
func (s *subject) launch(pod *corev1.Pod) *corev1.Pod {
	s.Helper()
	s.create(pod)
	return s.until("the new pod is ready", ready)
}

// until returns the first version of the pod that satisfies done, starting with the one that the
// last call returned. Each version is logged, so that a failure shows how the pod got there.
func (s *subject) until(what string, done func(*corev1.Pod) bool) *corev1.Pod {
	s.Helper()
	timeout := time.NewTimer(awaitTimeout)
	defer timeout.Stop()
	for len(s.history) == 0 || !done(s.history[len(s.history)-1]) {
		select {
		case <-timeout.C:
			s.Fatalf("gave up after %s waiting until %s", awaitTimeout, what)
		case event := <-s.watcher.ResultChan():
			pod, ok := event.Object.(*corev1.Pod)
			if !ok {
				s.Fatalf("the watch ended while waiting until %s: %v", what, event.Object)
			}
			s.history, s.gone = append(s.history, pod), event.Type == watch.Deleted
			s.Log(time.Now().Format("04:05.0"), summary(pod))
		}
	}
	return s.history[len(s.history)-1]
}

// ever reports whether any version that has been seen satisfies test.
func (s *subject) ever(test func(*corev1.Pod) bool) bool { return slices.ContainsFunc(s.history, test) }

func (s *subject) patch(patch string, subresource ...string) *corev1.Pod {
	s.Helper()
	pod, err := s.pods.Patch(
		s.Context(),
		s.name,
		types.StrategicMergePatchType,
		[]byte(patch),
		metav1.PatchOptions{},
		subresource...)
	if err != nil {
		s.Fatal(err)
	}
	return pod
}

func (s *subject) setImage(name, image string) *corev1.Pod {
	s.Helper()
	return s.patch(fmt.Sprintf(`{"spec":{"containers":[{"name":%q,"image":%q}]}}`, name, image))
}

// settle returns the pod once the kubelet has done all that the current spec asks for. It makes a harmless change and
// waits for that generation to be observed, because a kubelet reads a new spec only after finishing the last.
func (s *subject) settle() *corev1.Pod {
	s.Helper()
	for range 2 {
		nudged := s.patch(fmt.Sprintf(`{"spec":{"activeDeadlineSeconds":%d}}`, 100_000-len(s.history)))
		s.until("the kubelet has caught up", observed(nudged))
	}
	return s.history[len(s.history)-1]
}

func (s *subject) expect(ok bool, want string) {
	s.Helper()
	if !ok {
		s.Errorf("want %s", want)
	}
}

// expectRestarts compares how often a container was started between two versions of the pod.
func (s *subject) expectRestarts(before, after *corev1.Pod, name string, want int32) {
	s.Helper()
	was, is := statusOf(before, name), statusOf(after, name)
	if got := is.RestartCount - was.RestartCount; got != want || (is.ContainerID == was.ContainerID) != (want == 0) {
		s.Errorf("%s restarted %d times, from %s to %s; want %d", name, got, was.ContainerID, is.ContainerID, want)
	}
}
