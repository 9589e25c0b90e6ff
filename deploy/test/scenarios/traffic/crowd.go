package traffic

import (
	"context"
	"sync"
	"time"
)

const (
	crowdCallers = 4
	// CrowdRate is the requests a second that the stories' Gates are made for.
	CrowdRate = 500
	// visit is how many requests share a connection. A Service picks a pod for each connection, so a
	// long one would starve a restarted pod, and one for each request would fill the connection table.
	visit = 5
)

// Crowd sends up to 500 requests a second to a Service until stop is called or ctx ends. Unlike a
// Load, it carries on whatever the answers are: it is there to be measured by the pods.
func Crowd(ctx context.Context, address string) (stop func()) {
	return CrowdOf(ctx, address, CrowdRate)
}

// CrowdOf is a Crowd that sends up to rate requests a second, which must be positive.
func CrowdOf(ctx context.Context, address string, rate int) (stop func()) {
	interval := crowdCallers * time.Second / time.Duration(rate)
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for range crowdCallers {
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
		if sent%visit == 0 {
			c.hangUp()
		}
	}
}
