package rollout

import (
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/rollout/snapshot"
)

// refusalLifetime is how long a refused update is left alone before it is tried again.
const refusalLifetime = 30 * time.Second

// memory is what a Driver knows about one rollout beyond the cache. Losing it costs only time.
type memory struct {
	mu sync.Mutex
	// version is that of the rollout's object after our last write to it.
	version string
	// written holds pods as our writes left them, until the cache has caught up.
	written  map[types.UID]*corev1.Pod
	refusals map[types.UID]snapshot.Refusal
	// cleared holds when each preflight request passed or was skipped, by name.
	cleared map[string]time.Time
	// askedAt is when workloads were last asked how many pods they want.
	askedAt time.Time
	// injectionChangedAt is when the status last changed what new pods get.
	injectionChangedAt time.Time
	wasRecreating      bool
	readySince         map[snapshot.ContainerRun]time.Time
	verdict            *bus.Verdict
	reported           *bus.Progress
	// heardIn and reportedIn are the spans of those two messages.
	heardIn, reportedIn string
	pace                pace
	parsedPods          ParsedPods
	doubts              doubts
}

type memories struct {
	mu     sync.Mutex
	byName map[types.NamespacedName]*memory
}

func (m *memories) of(name types.NamespacedName) *memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byName[name] == nil {
		m.byName[name] = &memory{written: map[types.UID]*corev1.Pod{}, refusals: map[types.UID]snapshot.Refusal{}, cleared: map[string]time.Time{}}
	}
	return m.byName[name]
}

// find returns nil for a rollout that has had no pass.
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

// overlay replaces the pods that the cache shows as they were before our writes. A pod that has been
// deleted since is simply not in the list, so nothing can wait for it.
func (m *memory) overlay(pods []*corev1.Pod) {
	m.mu.Lock()
	defer m.mu.Unlock()
	ahead := map[types.UID]*corev1.Pod{}
	for i, pod := range pods {
		if written := m.written[pod.UID]; written != nil && lags(pod, written) {
			pods[i], ahead[pod.UID] = written, written
		}
	}
	m.written = ahead
}

func (m *memory) wrote(pod *corev1.Pod) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.written[pod.UID] = pod
}

func (m *memory) refused(pod types.UID, refusal snapshot.Refusal) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.refusals[pod] = refusal
}

// heard keeps the newest verdict of a run. Across runs the last to arrive is kept: if that is a late
// one, the current run's verdict is sent again.
func (m *memory) heard(verdict bus.Verdict, trace func() string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.verdict == nil || m.verdict.Run != verdict.Run || m.verdict.Verdict.Sequence < verdict.Verdict.Sequence {
		m.verdict, m.heardIn = &verdict, trace()
	}
}

// rejectedSince reports whether a verdict to roll back has arrived since seen was the latest.
func (m *memory) rejectedSince(seen *bus.Verdict) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.verdict != seen && m.verdict.Verdict.Action == refit.ActionRollBack
}

func (m *memory) verdictSpan() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.heardIn
}

func (m *memory) recall(now time.Time) (*bus.Verdict, map[types.UID]snapshot.Refusal) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.refusals, func(_ types.UID, refusal snapshot.Refusal) bool { return now.Sub(refusal.At) >= refusalLifetime })
	return m.verdict, maps.Clone(m.refusals)
}

func lags(cached, written *corev1.Pod) bool {
	return older(cached.ResourceVersion, written.ResourceVersion) || (written.DeletionTimestamp != nil && cached.DeletionTimestamp == nil)
}

func older(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return err == nil && order < 0
}
