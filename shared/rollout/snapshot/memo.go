package snapshot

import (
	"maps"
	"unique"

	corev1 "k8s.io/api/core/v1"
)

// PodMemo remembers what was worked out from pods. It goes by their addresses: a cache replaces a pod that
// changes, and never changes the one it had. The zero value is empty, and a nil one remembers nothing.
// It is for one goroutine at a time.
type PodMemo[T any] struct {
	known map[*corev1.Pod]*memoEntry[T]
	epoch int
}

type memoEntry[T any] struct {
	epoch int
	value T
}

// Get returns what read makes of pod. The result is kept, so nothing may change it.
func (p *PodMemo[T]) Get(pod *corev1.Pod, read func() T) *T {
	if p == nil {
		return new(read())
	}
	known := p.known[pod]
	if known == nil {
		if p.known == nil {
			p.known = map[*corev1.Pod]*memoEntry[T]{}
		}
		known = &memoEntry[T]{value: read()}
		p.known[pod] = known
	}
	known.epoch = p.epoch
	return &known.value
}

// Sweep ends a pass, and forgets the pods that it did not ask for.
func (p *PodMemo[T]) Sweep() {
	maps.DeleteFunc(p.known, func(_ *corev1.Pod, known *memoEntry[T]) bool { return known.epoch != p.epoch })
	p.epoch++
}

// Intern returns a copy of text that other pods are likely to have too. Comparing it then seldom waits for memory.
func Intern(text string) string { return unique.Make(text).Value() }
