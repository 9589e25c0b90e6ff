// Package backpressure sends fewer writes at once after the API server has said that there are too many.
//
// client-go makes a refused request wait for as long as the server asks. That is not enough: every worker
// that was refused comes back at the same moment, and is refused again.
package backpressure

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"k8s.io/utils/clock"
)

// recovery is how long the server must go without refusing for one more write to be allowed at once.
const recovery = 2 * time.Second

type transport struct {
	next http.RoundTripper
	*Limit
}

// Limit is how many writes a process has in flight. There is none until the first refusal.
type Limit struct {
	clock clock.PassiveClock

	mu       sync.Mutex
	inFlight int
	// allowed is as of refusedAt.
	allowed   int
	refusedAt time.Time
	// ended is closed when a write ends.
	ended chan struct{}
}

// New returns a limit for all of a process's clients to share.
func New(clock clock.PassiveClock) *Limit { return &Limit{clock: clock, ended: make(chan struct{})} }

// Wrap is for a client's configuration.
func (l *Limit) Wrap(next http.RoundTripper) http.RoundTripper { return transport{next, l} }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	// A lease must not wait behind the work that it guards. An eviction is refused in the same words by a budget.
	path := request.URL.Path
	if request.Method == http.MethodGet || strings.Contains(path, "/apis/coordination.k8s.io/") ||
		strings.HasSuffix(path, "/eviction") {
		return t.next.RoundTrip(request)
	}
	if err := t.enter(request.Context()); err != nil {
		if request.Body != nil {
			_ = request.Body.Close() // The request has failed already.
		}
		return nil, err
	}
	response, err := t.next.RoundTrip(request)
	t.leave(err == nil && response.StatusCode == http.StatusTooManyRequests)
	return response, err
}

// WrappedRoundTripper lets client-go reach the connections, to close them.
func (t transport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (l *Limit) enter(ctx context.Context) error {
	for {
		l.mu.Lock()
		ended, room := l.ended, l.refusedAt.IsZero() || l.inFlight < l.allowed+int(l.clock.Since(l.refusedAt)/recovery)
		if room {
			l.inFlight++
		}
		l.mu.Unlock()
		if room {
			return nil
		}
		select {
		case <-ended:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (l *Limit) leave(refused bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if refused {
		l.allowed, l.refusedAt = max(1, l.inFlight/2), l.clock.Now()
	}
	l.inFlight--
	close(l.ended)
	l.ended = make(chan struct{})
}
