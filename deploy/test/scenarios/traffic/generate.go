package traffic

import (
	"context"
	"sync"
	"time"
)

const (
	callerCount = 4
	// DefaultRate is the number of requests a second that the stories' Gates are tuned for.
	DefaultRate = 500
	// requestsPerConnection is a compromise. A Service picks a pod for each connection, so long connections would
	// leave a restarted pod without requests. One connection for each request would fill the conntrack table.
	requestsPerConnection = 5
)

// Generate sends up to DefaultRate requests a second to a Service until stop is called or ctx ends. Unlike a Load, it
// ignores the responses. Its purpose is to give the pods' metrics something to count.
func Generate(ctx context.Context, address string) (stop func()) {
	return GenerateAt(ctx, address, DefaultRate)
}

// GenerateAt is Generate with up to rate requests a second. The rate must be positive.
func GenerateAt(ctx context.Context, address string, rate int) (stop func()) {
	interval := callerCount * time.Second / time.Duration(rate)
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for range callerCount {
		running.Go(func() { browse(ctx, &caller{address: address, keepAlive: true}, interval) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func browse(ctx context.Context, c *caller, interval time.Duration) {
	defer c.hangUp()
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for sent := 1; ; sent++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		_, _ = c.call(ctx)
		if sent%requestsPerConnection == 0 {
			c.hangUp()
		}
	}
}
