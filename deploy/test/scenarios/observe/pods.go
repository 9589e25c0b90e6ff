// Package observe records what happens to pods, routes, verdicts and the bus, so that a scenario can check how a
// rollout went and not only how it ended. It shares no logic with the services.
//
// Start at WatchPods in pods.go. checks.go has the assertions on the History that it records.
package observe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/user"
)

// Pod is a pod as last seen.
type Pod struct {
	Name  string
	UID   types.UID
	IP    string
	Ready bool
	// Gate is the status of the readiness gate that drains the pod.
	Gate       corev1.ConditionStatus
	Containers map[string]Container
	version    int64
	created    int
}

// Container is one container of a pod.
type Container struct {
	Image string
	// Tag stays what it was if the image is named by a digest alone.
	Tag      string
	Ready    bool
	ID       string
	Restarts int32
	// outgoing is the ID that the container had when its image last changed. While it still has that
	// ID the kubelet is about to stop it, whatever its status says.
	outgoing string
}

// Down reports whether the pod is out of service or about to be.
func (p Pod) Down() bool {
	for _, container := range p.Containers {
		if container.outgoing != "" && container.outgoing == container.ID {
			return true
		}
	}
	return !p.Ready || p.Gate == corev1.ConditionFalse
}

// ImageChange is one container getting another image, or another spelling of the same one.
type ImageChange struct {
	Pod, Container, Tag string
	// Version is the resource version of the write. One etcd orders all writes by it.
	Version int64
	// Drained is set if the pod was out of its Services at the time.
	Drained bool
	// Labels and Annotations are the pod's after the write, and so what the next container reads.
	Labels, Annotations map[string]string
	// Unsettled names the other containers that were not ready, or were about to be stopped.
	Unsettled []string
}

// History is what happened since the last Reset.
type History struct {
	// Before and Now hold the pods, oldest first.
	Before, Now []Pod
	Changes     []ImageChange
	// MostDown is the largest number of the pods in Before that were down at once.
	MostDown int
	// Returns counts, by pod name, how often the readiness gate became true again after a drain.
	Returns map[string]int
	// FewestUp is the smallest number of pods, old or new, that were up at once.
	FewestUp int
	// MostPods is the largest number of pods that existed at once, not counting those being deleted.
	MostPods int
	// Created holds each new pod as it was first seen, and Removed each pod as it was last seen, in order.
	Created, Removed []Pod
}

// Pods follows the pods of one namespace.
type Pods struct {
	api       client.WithWatch
	namespace string
	changed   func([]Pod)

	mu      sync.Mutex
	pods    map[types.UID]Pod
	seen    int
	history History
}

// WatchPods follows a namespace until ctx ends. changed, if set, is called after every change.
func WatchPods(ctx context.Context, api client.WithWatch, namespace string, changed func([]Pod)) (*Pods, error) {
	p := &Pods{
		api:       api,
		namespace: namespace,
		changed:   changed,
		pods:      map[types.UID]Pod{},
		history:   History{Returns: map[string]int{}},
	}
	return p, follow(ctx, api, &corev1.PodList{}, namespace, p.record)
}

func (p *Pods) record(pod *corev1.Pod, gone bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	known, existed := p.pods[pod.UID]
	if gone || ignored(pod) {
		delete(p.pods, pod.UID)
	} else {
		p.pods[pod.UID] = p.next(known, pod)
	}
	if now, exists := p.pods[pod.UID]; exists && !existed {
		p.history.Created = append(p.history.Created, now)
	} else if existed && !exists {
		p.history.Removed = append(p.history.Removed, known)
	}
	p.history.MostPods = max(p.history.MostPods, len(p.pods))
	down := 0
	for _, before := range p.history.Before {
		if now, exists := p.pods[before.UID]; exists && now.Down() && !before.Down() {
			down++
		}
	}
	p.history.MostDown = max(p.history.MostDown, down)
	p.history.FewestUp = min(p.history.FewestUp, p.up())
	if p.changed != nil {
		p.changed(p.sorted())
	}
}

// ignored reports whether a pod is being deleted or is a preflight pod.
func ignored(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil || pod.Labels["refit.dev/preflight"] != ""
}

func (p *Pods) next(before Pod, pod *corev1.Pod) Pod {
	now := Pod{
		Name:       pod.Name,
		UID:        pod.UID,
		IP:         pod.Status.PodIP,
		Containers: map[string]Container{},
		version:    Version(pod),
		created:    before.created,
	}
	if now.created == 0 {
		p.seen++
		now.created = p.seen
	}
	for _, condition := range pod.Status.Conditions {
		now.Ready = now.Ready || (condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue)
		if condition.Type == "InPlaceUpdateReady" {
			now.Gate = condition.Status
		}
	}
	if before.Gate == corev1.ConditionFalse && now.Gate == corev1.ConditionTrue {
		p.history.Returns[pod.Name]++
	}
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	for _, spec := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		was, existed := before.Containers[spec.Name]
		container := Container{Image: spec.Image, Tag: cmp.Or(tagOf(spec.Image), was.Tag), outgoing: was.outgoing}
		i := slices.IndexFunc(statuses, func(status corev1.ContainerStatus) bool { return status.Name == spec.Name })
		if i >= 0 {
			container.ID = statuses[i].ContainerID
			container.Restarts = statuses[i].RestartCount
			container.Ready = statuses[i].Ready
		}
		if existed && was.Image != container.Image {
			// An init container that has finished does not run again.
			if spec.RestartPolicy != nil ||
				slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == spec.Name }) {
				container.outgoing = container.ID
			}
			p.history.Changes = append(p.history.Changes, ImageChange{
				Pod: pod.Name, Container: spec.Name, Tag: container.Tag, Version: now.version,
				Drained: !now.Ready && now.Gate == corev1.ConditionFalse,
				Labels:  pod.Labels, Annotations: pod.Annotations, Unsettled: before.unsettled(spec.Name),
			})
		}
		now.Containers[spec.Name] = container
	}
	return now
}

func tagOf(image string) string {
	name, _, _ := strings.Cut(image, "@")
	_, tag, _ := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	return tag
}

func (p Pod) unsettled(except string) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(p.Containers)) {
		if container := p.Containers[name]; name != except && (!container.Ready || container.outgoing == container.ID) {
			names = append(names, name)
		}
	}
	return names
}

func (p *Pods) up() (count int) {
	for _, pod := range p.pods {
		if !pod.Down() {
			count++
		}
	}
	return count
}

func (p *Pods) sorted() []Pod {
	return slices.SortedFunc(maps.Values(p.pods), func(a, b Pod) int { return cmp.Compare(a.created, b.created) })
}

// Reset starts a new history from the pods as they are now.
func (p *Pods) Reset(ctx context.Context) error {
	if _, err := p.History(ctx); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.history = History{Before: p.sorted(), FewestUp: p.up(), Returns: map[string]int{}}
	return nil
}

// History waits for the watch to catch up with the API server, and returns what it has seen.
func (p *Pods) History(ctx context.Context) (History, error) {
	var history History
	err := user.Await(ctx, func(ctx context.Context) error {
		var list corev1.PodList
		if err := p.api.List(ctx, &list, client.InNamespace(p.namespace)); err != nil {
			return err
		}
		live := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return ignored(&pod) })
		p.mu.Lock()
		defer p.mu.Unlock()
		if len(live) != len(p.pods) ||
			slices.ContainsFunc(live, func(pod corev1.Pod) bool { return p.pods[pod.UID].version < Version(&pod) }) {
			return fmt.Errorf("the watch on namespace %s is behind", p.namespace)
		}
		history = p.history
		history.Now, history.Changes, history.Returns = p.sorted(), slices.Clone(history.Changes), maps.Clone(history.Returns)
		history.Created, history.Removed = slices.Clone(history.Created), slices.Clone(history.Removed)
		return nil
	})
	return history, err
}

// Version returns an object's resource version as a number.
func Version(object client.Object) int64 {
	version, _ := strconv.ParseInt(object.GetResourceVersion(), 10, 64)
	return version
}
