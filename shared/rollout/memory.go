package rollout

import (
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/rollout/snapshot"
)

// refusalLifetime is how long a refused update is left alone before it is tried again.
const refusalLifetime = 30 * time.Second

// memory is what a Driver keeps about one rollout between reconciles. A restart loses it, which costs time but never
// correctness.
type memory struct {
	// mu guards what the bus and a reconcile's parallel writes change.
	mu       sync.Mutex
	refusals map[types.UID]snapshot.Refusal
	verdict  *bus.Verdict
	// verdictSpan is the trace context in which verdict arrived.
	verdictSpan string

	// pace and workingSet have locks of their own. The rest belongs to the reconcile, and a rollout has one reconcile at a
	// time.
	pace       pace
	workingSet WorkingSet
	parsedPods ParsedPods
	// knowsAllWrites is set once the cache cannot lack an earlier leader's write, because this process began the work or
	// has listed the pods.
	knowsAllWrites bool
	// lostWrites has each pod's resourceVersion after an unanswered write turned out not to have been stored.
	lostWrites map[types.UID]string
	// pullsPassedAt has when each preflight request passed or was skipped, by snapshot.PullKey.
	pullsPassedAt map[string]time.Time
	// deployments has those that were read lately.
	deployments map[types.NamespacedName]readDeployment
	// countsDueAt is when pod counts that differ from the stored ones have to be stored, or zero if none do.
	countsDueAt time.Time
	// replicasReadAt is when workloads were last asked how many pods they want.
	replicasReadAt time.Time
	sentProgress   *bus.Progress
	// progressSpan is the trace context in which progress last changed.
	progressSpan string

	// These are handed to the next decision's Cluster.
	injectionChangedAt time.Time
	wasRecreating      bool
	readySince         map[snapshot.ContainerRun]time.Time
}

type memories struct {
	mu     sync.Mutex
	byName map[types.NamespacedName]*memory
}

func (m *memories) of(name types.NamespacedName) *memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byName[name] == nil {
		m.byName[name] = &memory{
			refusals:      map[types.UID]snapshot.Refusal{},
			lostWrites:    map[types.UID]string{},
			pullsPassedAt: map[string]time.Time{},
			deployments:   map[types.NamespacedName]readDeployment{},
		}
	}
	return m.byName[name]
}

// find returns nil for a rollout that has had no reconcile.
func (m *memories) find(name types.NamespacedName) *memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.byName[name]
}

func (m *memories) forget(name types.NamespacedName) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.byName, name)
}

func (m *memory) addRefusal(pod types.UID, refusal snapshot.Refusal) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.refusals[pod] = refusal
}

// recentRefusals forgets the refusals that have lapsed, and returns a copy of the rest.
func (m *memory) recentRefusals(now time.Time) map[types.UID]snapshot.Refusal {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.refusals, func(_ types.UID, refusal snapshot.Refusal) bool {
		return now.Sub(refusal.At) >= refusalLifetime
	})
	return maps.Clone(m.refusals)
}

// keepVerdict keeps the newest verdict of a run, with the trace context that startSpan returns. Across runs the last
// to arrive is kept: if that is a late one, the current run's verdict is sent again.
func (m *memory) keepVerdict(verdict bus.Verdict, startSpan func() string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.verdict == nil || m.verdict.Run != verdict.Run || m.verdict.Verdict.Sequence < verdict.Verdict.Sequence {
		m.verdict = &verdict
		m.verdictSpan = startSpan()
	}
}

func (m *memory) latestVerdict() *bus.Verdict {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.verdict
}

func (m *memory) latestVerdictSpan() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.verdictSpan
}

// rejectedSince reports whether a verdict to roll back has arrived since seen was the latest.
func (m *memory) rejectedSince(seen *bus.Verdict) bool {
	latest := m.latestVerdict()
	return latest != seen && latest.Verdict.Action == refit.ActionRollBack
}
