// Package workingset makes a reconcile of a large fleet cost what has changed, and not what exists.
//
// Most pods of a fleet are idle: they serve, and the rollout has nothing to do to them for now. Idle pods that the
// pipeline would treat alike form a group. A reconcile reads one pod of each group, which counts for all of it. It also
// reads the working set: the pods that are not idle, those that have changed, and those that are next in turn.
//
// A decision on some of the pods may move pods, change the counts and report to the analyzer. Anything more, such as a
// verdict or a new phase, is decided again on all pods.
//
// Start with Select in this file, which begins a reconcile, and Record in record.go, which follows its decision.
// idle.go says which pods are idle, and members.go keeps them in their groups.
package workingset

import (
	"maps"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"refit.dev/shared/rollout/snapshot"
)

// maxAge is how long reconciles go on without reading all pods. It bounds how late the rollout learns of what no pod's
// event tells it, such as that an idle pod's PodDisruptionBudget is exhausted.
const maxAge = time.Minute

// Set is what is known of one rollout's pods between reconciles. Only PodChanged and AllChanged are safe for concurrent
// use.
type Set struct {
	// Lookahead is how many of the pods that are next in turn a reconcile reads. A fleet of up to twice as many pods is
	// always read whole, and so is any fleet if it is zero.
	Lookahead int

	// mu guards what watch events change.
	mu      sync.Mutex
	changed map[types.NamespacedName]bool
	// maxChanged is the size of the fleet. It bounds changed while the rollout is not being reconciled.
	maxChanged int
	overflowed bool
	// unreliableUntil is the time before which a reading of all pods may have missed a change to all of them.
	unreliableUntil time.Time

	readAllAt   time.Time
	generation  int64
	annotations map[string]string
	// members is nil while the next reconcile has to read all pods.
	members *members
}

// PodChanged notes that a pod was created, changed or deleted.
func (s *Set) PodChanged(pod types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.changed) >= s.maxChanged {
		s.overflowed = true
		return
	}
	if s.changed == nil {
		s.changed = map[types.NamespacedName]bool{}
	}
	s.changed[pod] = true
}

// AllChanged notes a change that may affect any pod. Each reconcile reads all pods, up to the first that begins at
// visibleAt or later.
func (s *Set) AllChanged(visibleAt time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if visibleAt.After(s.unreliableUntil) {
		s.unreliableUntil = visibleAt
	}
}

// Select returns the pods that a reconcile of the rollout has to read, or nil for all. It has to be called before any
// pod is read from the cache, or a change in between would be missed.
func (s *Set) Select(rollout metav1.Object, now time.Time) *snapshot.Selection {
	s.mu.Lock()
	changed := s.changed
	unreliable := s.overflowed || s.readAllAt.Before(s.unreliableUntil)
	s.changed, s.overflowed = nil, false
	s.mu.Unlock()

	edited := rollout.GetGeneration() != s.generation || !maps.Equal(rollout.GetAnnotations(), s.annotations)
	if s.members == nil || unreliable || edited || now.Sub(s.readAllAt) >= maxAge {
		s.members = nil
		s.readAllAt = now
		s.generation, s.annotations = rollout.GetGeneration(), maps.Clone(rollout.GetAnnotations())
		return nil
	}
	for pod := range changed {
		s.members.activate(s.members.get(pod))
	}
	return s.members.selection()
}

// Reset makes the next reconcile read all pods.
func (s *Set) Reset() { s.members = nil }

func (s *Set) setMaxChanged(pods int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.maxChanged = pods
}
