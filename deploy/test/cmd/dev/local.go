package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"refit.dev/deploy/test/stack/embedded"
	"refit.dev/shared/bus"
)

var errRunning = errors.New("the stack is already running from this checkout; stop it with Ctrl-C first")

// localDir is where a running stack keeps the files that its user needs.
type localDir string

func (d localDir) kubeconfig() string   { return filepath.Join(string(d), "kubeconfig") }
func (d localDir) natsPassword() string { return filepath.Join(string(d), "nats-password") }
func (d localDir) logs() string         { return filepath.Join(string(d), "logs") }
func (d localDir) state() string        { return filepath.Join(string(d), "state") }

// claim locks the directory for this process, and removes the files of the last run, which may have been killed. The
// returned function unlocks it, and leaves only the logs.
func (d localDir) claim() (release func(), err error) {
	if err := os.MkdirAll(string(d), 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(string(d), "dev.lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	if !locked {
		return nil, errRunning
	}
	release = func() {
		_ = d.clear()
		_ = lock.Unlock()
	}
	if err := errors.Join(d.clear(), os.RemoveAll(d.logs()), os.Mkdir(d.state(), 0o700)); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func (d localDir) clear() error {
	return errors.Join(os.RemoveAll(d.kubeconfig()), os.RemoveAll(d.natsPassword()), os.RemoveAll(d.state()))
}

// publish writes the credentials. The kubeconfig appears last and whole, so scripts can wait for it.
func (d localDir) publish(stack *embedded.Stack) error {
	if err := os.WriteFile(d.natsPassword(), []byte(stack.NATS().Password(bus.Operator)), 0o600); err != nil {
		return err
	}
	kubeconfig, err := os.ReadFile(stack.Access().Kubeconfig)
	if err != nil {
		return err
	}
	draft := filepath.Join(d.state(), "kubeconfig")
	if err := os.WriteFile(draft, kubeconfig, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, d.kubeconfig())
}
