package rollout

import (
	"sync"
	"time"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	// batchWindow gathers the events of many pods into one reconcile over all of them.
	batchWindow = 100 * time.Millisecond
	// windowPerPod widens that for a large fleet, so that reconciles take the same share of a core at any size.
	windowPerPod = 75 * time.Microsecond
	// idleFactor widens it again while many pods are down and few have changed, when a reconcile would find little to do.
	idleFactor = 3
)

// pace spaces the reconciles over one rollout's pods.
type pace struct {
	mu sync.Mutex
	// pods is how many the last reconcile looked at.
	pods int
	// awaited starts as the number of pods that the last reconcile left down, and each event lowers it. Every such pod
	// causes at least one event as it comes back.
	awaited int
}

func (p *pace) reconciled(pods int, decision *Decision) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pods = pods
	p.awaited = decision.Awaited
	// A rollback's patch often conflicts with a status update of its crashing pod, and the retry must not be delayed.
	if decision.Status.Phase == refit.PhaseRollingBack {
		p.pods = 0
	}
}

// event counts a watch event, and returns how long the reconcile for it may be delayed.
func (p *pace) event() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	window := time.Duration(p.pods) * windowPerPod
	p.awaited = max(0, p.awaited-1)
	if p.awaited > 0 {
		window *= idleFactor
	}
	return max(batchWindow, window)
}
