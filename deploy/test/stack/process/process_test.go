package process_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"refit.dev/deploy/test/stack/process"
)

func shell(t *testing.T, script string) process.Spec {
	t.Helper()
	return process.Spec{
		Name: "child",
		Path: "/bin/sh",
		Args: []string{"-c", script},
		Log:  filepath.Join(t.TempDir(), "log"),
	}
}

func start(t *testing.T, spec process.Spec) *process.Process {
	t.Helper()
	p, err := process.Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Kill)
	return p
}

// startAndAwait waits for the script to print "up".
func startAndAwait(t *testing.T, spec process.Spec) *process.Process {
	t.Helper()
	p := start(t, spec)
	err := p.Await(t.Context(), func(context.Context) error {
		if log, _ := os.ReadFile(spec.Log); !strings.Contains(string(log), "up") {
			return errors.New("not up")
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// lifeline is a FIFO for descendants to hold open. The function returns once all of them are dead,
// which a process ID cannot tell, since an orphan may stay a zombie.
func lifeline(t *testing.T) (path string, awaitDeath func()) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "lifeline")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	closed := make(chan error, 1)
	go func() {
		_, err := os.ReadFile(path)
		closed <- err
	}()
	return path, func() {
		t.Helper()
		select {
		case err := <-closed:
			if err != nil {
				t.Error(err)
			}
		case <-time.After(30 * time.Second):
			t.Error("a descendant is still alive")
		}
	}
}

func TestStopIsGracefulAndIsNoCrash(t *testing.T) {
	spec := shell(t, `trap 'exit 0' TERM; echo "$WORD"; while :; do sleep 1 & wait; done`)
	spec.Env = []string{"WORD=up"}
	spec.OnCrash = func(err error) { t.Errorf("reported as a crash: %v", err) }
	if err := startAndAwait(t, spec).Stop(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestStopKillsAGroupThatIgnoresIt(t *testing.T) {
	fifo, awaitDeath := lifeline(t)
	spec := shell(t, `trap '' TERM; exec 3>`+fifo+`; sleep 60 & echo up; wait`)
	spec.Grace = 50 * time.Millisecond
	if err := startAndAwait(t, spec).Stop(t.Context()); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Errorf("got %v; want to hear that it was killed", err)
	}
	awaitDeath()
}

func TestAnEarlyExitIsReportedWithTheEndOfTheLogAndLeavesNoOrphan(t *testing.T) {
	fifo, awaitDeath := lifeline(t)
	crashes := make(chan error, 1)
	spec := shell(t, `exec 3>`+fifo+`; sleep 60 & echo long ago; seq 5000; echo last words >&2; exit 3`)
	spec.OnCrash = func(err error) { crashes <- err }
	p := start(t, spec)

	awaited := p.Await(t.Context(), func(context.Context) error { return errors.New("never") })
	for _, err := range []error{awaited, <-crashes, p.Err(), p.Stop(t.Context())} {
		var status *exec.ExitError
		if !errors.As(err, &status) || status.ExitCode() != 3 ||
			!strings.HasSuffix(err.Error(), "last words") || strings.Contains(err.Error(), "long ago") {
			t.Errorf("got %v; want status 3 and only the end of the log", err)
		}
	}
	awaitDeath()
}

func TestAwaitSaysWhyTheChildWasNotReadyInTime(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	cause := errors.New("still warming up")
	err := start(t, shell(t, "sleep 60")).Await(ctx, func(context.Context) error { return cause })
	if !errors.Is(err, cause) || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestAMissingProgramIsAnError(t *testing.T) {
	spec := shell(t, "")
	spec.Path = filepath.Join(t.TempDir(), "absent")
	if _, err := process.Start(spec); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
