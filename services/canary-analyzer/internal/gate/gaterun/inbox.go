package gaterun

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/shared/bus"
)

// inbox keeps the latest report of each open run. It is only in memory: a rollout reports again within a second.
type inbox struct {
	mu      sync.Mutex
	reports map[types.NamespacedName]report
	// queue is the controller's. It is nil until this replica is the leader.
	queue workqueue.TypedRateLimitingInterface[reconcile.Request]
}

// report is one message about a run's progress.
type report struct {
	progress    bus.Progress
	traceParent string
	// judged is set once a reconcile has handled the report.
	judged bool
	// receivedAt is when the report arrived. If none has, it is when this process began to wait for one.
	receivedAt time.Time
}

func (r report) age(now time.Time) time.Duration { return now.Sub(r.receivedAt) }

// fresh reports whether there is a report, and it is recent enough to judge by.
func (r report) fresh(now time.Time) bool { return r.progress.Sequence != 0 && r.age(now) < staleAfter }

// open starts accepting reports.
func (i *inbox) open(queue workqueue.TypedRateLimitingInterface[reconcile.Request]) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.queue = queue
	i.reports = map[types.NamespacedName]report{}
}

// put stores a report and asks for a reconcile, unless the inbox already has that report or a later one.
func (i *inbox) put(run types.NamespacedName, next report) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.queue == nil || next.progress.Sequence <= i.reports[run].progress.Sequence {
		return
	}
	i.reports[run] = next
	i.queue.Add(reconcile.Request{NamespacedName: run})
}

// get returns a run's latest report. For a run that has none it starts the wait, so that a new leader gives every
// rollout time to report before it calls one stale.
func (i *inbox) get(run types.NamespacedName, now time.Time) report {
	i.mu.Lock()
	defer i.mu.Unlock()
	if _, found := i.reports[run]; !found {
		i.reports[run] = report{judged: true, receivedAt: now}
	}
	return i.reports[run]
}

// markJudged does nothing if a later report has arrived meanwhile.
func (i *inbox) markJudged(run types.NamespacedName, sequence int64) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if current := i.reports[run]; current.progress.Sequence == sequence {
		current.judged = true
		i.reports[run] = current
	}
}

// drop forgets a run, unless a report is waiting to be judged.
func (i *inbox) drop(run types.NamespacedName) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.reports[run].judged {
		delete(i.reports, run)
	}
}
