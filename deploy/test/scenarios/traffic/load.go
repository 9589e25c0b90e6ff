// Package traffic sends requests to the example app. A Load checks that none of them fails. Generate only produces
// traffic for a Gate's checks to measure.
package traffic

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"refit.dev/deploy/test/scenarios/user"
)

const (
	// callInterval is far shorter than a restart, so that every caller would notice one.
	callInterval = 25 * time.Millisecond
	loadLimit    = 6 * time.Minute
)

// Target is an address to call.
type Target struct {
	Address string
	// KeepAlive keeps a connection until the server says that it is over.
	KeepAlive bool
}

// Load is steady traffic. With no targets it does nothing, as suits a cluster that carries none.
type Load struct {
	t       *testing.T
	callers []*caller
	began   time.Time
	stop    chan struct{}
	running sync.WaitGroup

	mu       sync.Mutex
	answers  map[string]int
	latest   map[*caller]string
	failures []error
	slowest  time.Duration
}

// Start returns once every target has answered.
func Start(t *testing.T, targets ...Target) *Load {
	t.Helper()
	l := &Load{t: t, stop: make(chan struct{}), answers: map[string]int{}, latest: map[*caller]string{}}
	for _, target := range targets {
		// A Service leads to its pods a moment after they are ready.
		l.await(func(ctx context.Context) error {
			_, err := (&caller{address: target.Address}).call(ctx)
			return err
		})
		l.callers = append(l.callers, &caller{address: target.Address, keepAlive: target.KeepAlive})
	}
	l.began = time.Now()
	for _, c := range l.callers {
		l.running.Go(func() { l.drive(t.Context(), c) })
	}
	t.Cleanup(l.running.Wait)
	return l
}

func (l *Load) await(check func(context.Context) error) {
	l.t.Helper()
	if err := user.Await(l.t.Context(), check); err != nil {
		l.t.Fatal(err)
	}
}

func (l *Load) drive(ctx context.Context, c *caller) {
	defer c.hangUp()
	ticker := time.NewTicker(callInterval)
	defer ticker.Stop()
	for time.Since(l.began) < loadLimit {
		select {
		case <-ctx.Done():
			return
		case <-l.stop:
			return
		case <-ticker.C:
		}
		sent := time.Now()
		who, err := c.call(ctx)
		l.record(c, who, time.Since(sent), err)
	}
	l.t.Errorf("%s reached its limit before the scenario was over", c)
}

func (l *Load) record(c *caller, who string, took time.Duration, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil {
		l.failures = append(l.failures, fmt.Errorf("%s, %s in: %w", c, time.Since(l.began).Round(time.Millisecond), err))
		return
	}
	l.answers[who]++
	l.latest[c], l.slowest = who, max(l.slowest, took)
}

// AwaitAnswersFrom waits until every caller has had a new answer from who, as in "proxy 2, shop 1".
func (l *Load) AwaitAnswersFrom(who string) {
	l.t.Helper()
	l.mu.Lock()
	clear(l.latest)
	l.mu.Unlock()
	l.await(func(context.Context) error {
		l.mu.Lock()
		defer l.mu.Unlock()
		var errs []error
		for _, c := range l.callers {
			if l.latest[c] != who {
				errs = append(errs, fmt.Errorf("%s is answered by %q, not %q", c, l.latest[c], who))
			}
		}
		return errors.Join(errs...)
	})
}

// Finish ends the load, and returns an error if any request failed.
func (l *Load) Finish() error {
	l.t.Helper()
	close(l.stop)
	l.running.Wait()
	if len(l.callers) > 0 {
		l.t.Logf("in %s, %d requests failed and these answered: %v; the slowest answer took %s",
			time.Since(l.began).Round(time.Second), len(l.failures), l.answers, l.slowest.Round(time.Millisecond))
	}
	return errors.Join(l.failures[:min(len(l.failures), 10)]...)
}
