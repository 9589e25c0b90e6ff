// Package cpulock keeps the end-to-end steps that need most of two cores from running at the same time.
//
// The chart's test and the compose stack's test run side by side, in separate processes. When both are in such a
// step, probes time out and the services lose their leases, so a test fails although Refit did nothing wrong.
package cpulock

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const retryInterval = 250 * time.Millisecond

// Acquire waits until no other test of the checkout at root has the lock, and takes it.
// The kernel releases the lock of a process that ends without calling release.
func Acquire(ctx context.Context, root string) (release func(), err error) {
	// The file is in the checkout because each sandbox has its own temporary directory.
	dir := filepath.Join(root, ".local")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "e2e-cpu.lock"))
	if _, err := lock.TryLockContext(ctx, retryInterval); err != nil {
		return nil, fmt.Errorf("waiting for another test to release %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Unlock() }, nil
}
