package gaterun

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"refit.dev/shared/bus"
)

// inbox holds the latest progress of each open run. Losing it costs one heartbeat.
type inbox struct {
	mu      sync.Mutex
	reports map[types.NamespacedName]report
}

type report struct {
	progress    bus.Progress
	traceParent string
	// judged is set once the progress has had its effect.
	judged bool
	// heardAt is when the progress arrived, or when we began to wait for some.
	heardAt time.Time
}

// put reports false for progress that is older than what the inbox has.
func (i *inbox) put(run types.NamespacedName, next report) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	if next.progress.Sequence <= i.reports[run].progress.Sequence {
		return false
	}
	i.reports[run] = next
	return true
}

func (i *inbox) get(run types.NamespacedName, now time.Time) report {
	i.mu.Lock()
	defer i.mu.Unlock()
	if _, found := i.reports[run]; !found {
		i.reports[run] = report{judged: true, heardAt: now}
	}
	return i.reports[run]
}

func (i *inbox) markJudged(run types.NamespacedName, sequence int64) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if current := i.reports[run]; current.progress.Sequence == sequence {
		current.judged = true
		i.reports[run] = current
	}
}

// drop forgets a run, unless progress is waiting to be judged.
func (i *inbox) drop(run types.NamespacedName) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.reports[run].judged {
		delete(i.reports, run)
	}
}
