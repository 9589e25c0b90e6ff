package service

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"k8s.io/utils/clock"
)

// recovery is how long the API server must go without a 429 for the limit to rise by one.
const recovery = 2 * time.Second

// writeLimit halves the number of concurrent writes when the API server answers 429, and then raises it slowly. There
// is no limit until the first 429.
//
// client-go makes a refused request wait for as long as the server asks. That is not enough: every worker that was
// refused comes back at the same moment, and is refused again.
// https://kubernetes.io/docs/concepts/cluster-administration/flow-control/
type writeLimit struct {
	clock clock.PassiveClock

	mu       sync.Mutex
	inFlight int
	// allowed is the limit as it was at refusedAt, the time of the latest 429.
	allowed   int
	refusedAt time.Time
	// writeEnded is closed and replaced whenever a write ends, which wakes those that wait.
	writeEnded chan struct{}
}

// newWriteLimit returns a limit for all of a process's clients to share.
func newWriteLimit(clock clock.PassiveClock) *writeLimit {
	return &writeLimit{clock: clock, writeEnded: make(chan struct{})}
}

// Wrap is for rest.Config.Wrap.
func (l *writeLimit) Wrap(next http.RoundTripper) http.RoundTripper {
	return limitedTransport{next: next, limit: l}
}

type limitedTransport struct {
	next  http.RoundTripper
	limit *writeLimit
}

func (t limitedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	// A lease renewal that waited behind other writes could cost the leadership. An eviction gets a 429 from an exhausted
	// PodDisruptionBudget, which says nothing about the API server's load.
	isEviction := strings.HasSuffix(request.URL.Path, "/eviction")
	if request.Method == http.MethodGet || isForLease(request) || isEviction {
		return t.next.RoundTrip(request)
	}
	if err := t.limit.acquire(request.Context()); err != nil {
		return failUnsent(request, err)
	}
	response, err := t.next.RoundTrip(request)
	t.limit.finish(err == nil && response.StatusCode == http.StatusTooManyRequests)
	return response, err
}

// WrappedRoundTripper lets client-go find the connections, to close them.
func (t limitedTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (l *writeLimit) acquire(ctx context.Context) error {
	for {
		acquired, writeEnded := l.tryAcquire()
		if acquired {
			return nil
		}
		select {
		case <-writeEnded:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (l *writeLimit) tryAcquire() (acquired bool, writeEnded <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.refusedAt.IsZero() && l.inFlight >= l.allowed+int(l.clock.Since(l.refusedAt)/recovery) {
		return false, l.writeEnded
	}
	l.inFlight++
	return true, nil
}

func (l *writeLimit) finish(refused bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if refused {
		l.allowed = max(1, l.inFlight/2)
		l.refusedAt = l.clock.Now()
	}
	l.inFlight--
	close(l.writeEnded)
	l.writeEnded = make(chan struct{})
}
