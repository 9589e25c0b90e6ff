package snapshot

import (
	"maps"
	"runtime"
	"slices"
	"sync"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// PodMemo keeps a value that was computed from a pod, so that a reconcile of a large fleet need not read every pod
// again. A value is valid while the pod has the same address: an informer cache replaces a pod that changes, and never
// modifies one.
//
// The zero value is empty, and a nil PodMemo keeps nothing. It is not safe for concurrent use.
type PodMemo[T any] struct {
	known map[types.UID]*memoEntry[T]
	epoch int
}

type memoEntry[T any] struct {
	pod   *corev1.Pod
	epoch int
	value T
}

// Get returns what read makes of pod. The result is kept, so nothing may change it.
func (p *PodMemo[T]) Get(pod *corev1.Pod, read func() T) *T {
	if p == nil {
		return new(read())
	}
	known := p.known[pod.UID]
	if known == nil || known.pod != pod {
		if p.known == nil {
			p.known = map[types.UID]*memoEntry[T]{}
		}
		known = &memoEntry[T]{pod: pod, value: read()}
		p.known[pod.UID] = known
	}
	known.epoch = p.epoch
	return &known.value
}

// minPodsPerCore is how many unread pods are worth starting a goroutine for.
const minPodsPerCore = 128

// GetAll is Get for each of pods. It reads those that it does not know on all cores at once, since a new leader has to
// read a whole fleet before it can act. So read must be safe for concurrent use.
func (p *PodMemo[T]) GetAll(pods []*corev1.Pod, read func(*corev1.Pod) T) []*T {
	if p == nil {
		p = &PodMemo[T]{}
	}
	if p.known == nil {
		p.known = make(map[types.UID]*memoEntry[T], len(pods))
	}
	values := make([]*T, len(pods))
	var unread []int
	for i, pod := range pods {
		known := p.known[pod.UID]
		if known == nil || known.pod != pod {
			known = &memoEntry[T]{pod: pod}
			p.known[pod.UID] = known
			unread = append(unread, i)
		}
		known.epoch = p.epoch
		values[i] = &known.value
	}

	var readers sync.WaitGroup
	for share := range slices.Chunk(unread, max(minPodsPerCore, len(unread)/runtime.GOMAXPROCS(0)+1)) {
		readers.Go(func() {
			for _, i := range share {
				*values[i] = read(pods[i])
			}
		})
	}
	readers.Wait()
	return values
}

// Sweep forgets the pods that Get was not called for since the last Sweep. Call it after each reconcile that has read
// all pods.
func (p *PodMemo[T]) Sweep() {
	if p == nil {
		return
	}
	maps.DeleteFunc(p.known, func(_ types.UID, known *memoEntry[T]) bool { return known.epoch != p.epoch })
	p.epoch++
}

// Intern returns the one copy of text that all pods share. That copy stays in the CPU's cache, which makes comparing
// it across a large fleet much faster.
func Intern(text string) string { return unique.Make(text).Value() }
