package toolchain

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockRetry      = 100 * time.Millisecond
	reportInterval = 15 * time.Second
	interruptGrace = 5 * time.Second
)

// entry is the directory for one thing in the cache. The platform is part of it because a checkout
// may be shared with a container or a virtual machine.
func (c *Cache) entry(name string) string {
	return filepath.Join(c.dir, runtime.GOOS+"-"+runtime.GOARCH, name)
}

// install creates dir by calling fill, unless dir exists. fill writes to a staging directory that is then renamed, so
// dir is either complete or absent.
func (c *Cache) install(ctx context.Context, dir string, fill func(staging string) error) error {
	if exists(dir) {
		return nil
	}
	unlock, err := c.lock(ctx, dir)
	if err != nil {
		return err
	}
	defer unlock()
	if exists(dir) {
		return nil
	}

	// The child of a caller that was killed may still be writing, so no attempt reuses a directory.
	attempts := dir + ".partial"
	_ = os.RemoveAll(attempts)
	defer os.RemoveAll(attempts)
	if err := os.MkdirAll(attempts, 0o755); err != nil {
		return err
	}
	attempt, err := os.MkdirTemp(attempts, "")
	if err != nil {
		return err
	}
	staging := filepath.Join(attempt, "root")
	if err := fill(staging); err != nil {
		return err
	}
	return os.Rename(staging, dir)
}

func (c *Cache) lock(ctx context.Context, dir string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(dir + ".lock")
	locked, err := lock.TryLock()
	if err == nil && !locked {
		c.say("Waiting for another process that is fetching " + filepath.Base(dir))
		_, err = lock.TryLockContext(ctx, lockRetry)
	}
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// command interrupts rather than kills, which lets the program stop its own children.
func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = interruptGrace
	return cmd
}

// run runs cmd and prints status periodically, so that a long step does not look like a hang.
func (c *Cache) run(ctx context.Context, cmd *exec.Cmd, status func() string) error {
	began := time.Now()
	done := make(chan error, 1)
	go func() { done <- cmd.Run() }()
	ticker := time.NewTicker(reportInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			c.say(fmt.Sprintf("  %s (%s)", status(), time.Since(began).Round(time.Second)))
		case err := <-done:
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return err
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
