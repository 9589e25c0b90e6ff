// Package process supervises child processes.
package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	defaultGrace = 20 * time.Second
	pollInterval = 25 * time.Millisecond
)

// Spec describes a child.
type Spec struct {
	// Name is what errors call the child.
	Name string
	Path string
	Args []string
	// Env is added to this process's environment.
	Env []string
	// Log is the file that the child's output is appended to.
	Log string
	// Grace is how long Stop waits before it kills. The default is 20 seconds.
	Grace time.Duration
	// OnCrash, if set, is given an *ExitError when the child ends without Stop or Kill.
	OnCrash func(error)
}

// Process is a child in a process group of its own, so that Ctrl-C reaches only its supervisor,
// which can then stop things in order. On Linux it dies with its supervisor.
type Process struct {
	spec     Spec
	cmd      *exec.Cmd
	expected atomic.Bool
	done     chan struct{}
	// status is how the child ended. It may be read once done is closed.
	status error
	// signalling prevents a signal to the process group after its ID has been freed, when another process may have
	// it.
	signalling sync.Mutex
	gone       bool
}

// Start starts a child. It runs until it ends by itself, or until Stop or Kill.
func Start(spec Spec) (*Process, error) {
	log, err := os.OpenFile(spec.Log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", spec.Name, err)
	}
	defer log.Close()
	if spec.Grace == 0 {
		spec.Grace = defaultGrace
	}
	cmd := exec.Command(spec.Path, spec.Args...) //nolint:noctx // Stop and Kill end the child, in the caller's order.
	cmd.Env = append(os.Environ(), spec.Env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = attributes()

	p := &Process{spec: spec, cmd: cmd, done: make(chan struct{})}
	started := make(chan error)
	go p.supervise(started)
	if err := <-started; err != nil {
		return nil, fmt.Errorf("starting %s: %w", spec.Name, err)
	}
	return p, nil
}

func (p *Process) supervise(started chan<- error) {
	// Linux ties the parent-death signal to the thread that forked, so that thread must stay.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := p.cmd.Start()
	started <- err
	if err != nil {
		return
	}
	p.status = p.cmd.Wait()
	crashed := !p.expected.Load()

	p.signalling.Lock()
	_ = syscall.Kill(-p.PID(), syscall.SIGKILL) // Whatever the child left in its group.
	p.gone = true
	p.signalling.Unlock()

	close(p.done)
	if crashed && p.spec.OnCrash != nil {
		p.spec.OnCrash(p.exitError())
	}
}

// PID returns the child's process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed once the child has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err returns nil while the child runs, and an *ExitError once it has ended, however it did.
func (p *Process) Err() error {
	select {
	case <-p.done:
		return p.exitError()
	default:
		return nil
	}
}

// Await polls ready until it returns nil. It gives up when the child or ctx ends.
func (p *Process) Await(ctx context.Context, ready func(context.Context) error) error {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ticker.C:
		case <-p.done:
			return p.exitError()
		case <-ctx.Done():
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				return fmt.Errorf("%s is not ready (%w): %w%s", p.spec.Name, err, context.Cause(ctx), tail(p.spec.Log))
			}
			return fmt.Errorf("waiting for %s: %w", p.spec.Name, context.Cause(ctx))
		}
	}
}

// Stop sends SIGTERM and waits, killing the child if the grace period or ctx ends first. It returns
// nil only if the child exited with status 0.
func (p *Process) Stop(ctx context.Context) error {
	p.signal(syscall.SIGTERM)
	ctx, cancel := context.WithTimeout(ctx, p.spec.Grace)
	defer cancel()
	select {
	case <-p.done:
	case <-ctx.Done():
		p.Kill()
	}
	if p.status != nil {
		return p.exitError()
	}
	return nil
}

// Kill ends the child's whole group at once, and waits for the child.
func (p *Process) Kill() {
	p.signal(syscall.SIGKILL)
	<-p.done
}

func (p *Process) signal(signal syscall.Signal) {
	p.expected.Store(true)
	p.signalling.Lock()
	defer p.signalling.Unlock()
	if !p.gone {
		_ = syscall.Kill(-p.PID(), signal)
	}
}

func (p *Process) exitError() error {
	return &ExitError{Name: p.spec.Name, Status: p.status, tail: tail(p.spec.Log)}
}
