package rollout

import (
	"sync"
	"time"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	// batchWindow gathers the events of many pods into one pass over all of them.
	batchWindow = 100 * time.Millisecond
	// windowPerPod widens that for a large fleet, so that passes take the same share of a core at any size.
	windowPerPod = 75 * time.Microsecond
	// idleFactor widens it again while many pods are down and few have changed, when a pass would find little to do.
	idleFactor = 3
)

// pace spaces the passes over one rollout's pods.
type pace struct {
	mu sync.Mutex
	// pods is how many the last pass looked at.
	pods int
	// awaited counts down from the pods that it left down. Each brings at least one event on its way back.
	awaited int
}

func (p *pace) reconciled(pods int, decision *Decision) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pods, p.awaited = pods, decision.Awaited
	// A rollback's write often loses a race with its crashing pod, and the next try must not wait.
	if decision.Status.Phase == refit.PhaseRollingBack {
		p.pods = 0
	}
}

// event counts one, and returns how long the pass for it may wait.
func (p *pace) event() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	window := time.Duration(p.pods) * windowPerPod
	if p.awaited = max(0, p.awaited-1); p.awaited > 0 {
		window *= idleFactor
	}
	return max(batchWindow, window)
}
