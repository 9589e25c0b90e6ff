// Command demo plays the stories of package story on the embedded stack, and fails if an outcome is wrong.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"refit.dev/deploy/test/scenarios/story"
	"refit.dev/deploy/test/stack/embedded"
	"refit.dev/deploy/test/toolchain"
)

// exitInterrupted is what a shell reports for a program that Ctrl-C ended.
const exitInterrupted = 130

func main() { os.Exit(run()) }

func run() int {
	if len(os.Args) > 1 {
		fmt.Fprintln(os.Stderr, "usage: demo")
		return 2
	}
	// SIGPIPE is caught so that a reader such as head cannot end the demo before it has cleaned up.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	switch err := demo(ctx, os.Stdout); {
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "\nInterrupted. Everything has been stopped and removed.")
		return exitInterrupted
	case err != nil:
		fmt.Fprintln(os.Stderr, "\nThe demo failed:", err)
		return 1
	default:
		return 0
	}
}

func demo(ctx context.Context, out io.Writer) error {
	root, err := toolchain.RepoRoot()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(root, ".local"), 0o755); err != nil {
		return err
	}
	logs, err := os.MkdirTemp(filepath.Join(root, ".local"), "demo-")
	if err != nil {
		return err
	}
	started := time.Now()
	if err := play(ctx, out, logs); err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w\nThe logs are in %s", err, logs)
	}
	if ctx.Err() == nil {
		fmt.Fprintf(out, "\nEvery outcome was right, in %s. To try your own manifests: make dev\n",
			time.Since(started).Round(time.Second))
	}
	return os.RemoveAll(logs)
}

func play(ctx context.Context, out io.Writer, logs string) error {
	fmt.Fprint(out, "Refit, on a real etcd, API server, controller manager, scheduler, NATS and Prometheus.\n"+
		"Only the nodes are simulated: no container really runs. `make e2e` plays the same on a real kubelet.\n\n")
	stack, err := embedded.Start(ctx, embedded.Options{
		LogDir: logs, Prometheus: true, Progress: func(step string) { fmt.Fprintln(out, "  "+step) },
		// The chart's autoscaler would otherwise take 15 seconds to add its first pods.
		ControllerManagerFlags: []string{"--horizontal-pod-autoscaler-sync-period=2s"},
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case crash := <-stack.Crashed():
			cancel(crash)
		case <-ctx.Done():
		}
	}()
	if err = playStories(ctx, stack, out); ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return errors.Join(err, stack.Stop())
}

func playStories(ctx context.Context, stack *embedded.Stack, out io.Writer) error {
	tools, err := toolchain.Open(out)
	if err != nil {
		return err
	}
	if err := story.PlayHelm(ctx, stack.Access(), tools, out); err != nil {
		return err
	}
	fmt.Fprint(out, "\nThose releases needed new pods. A sidecar, or an image alone, changes in the pods that run.\n")
	if err := story.Play(ctx, stack.Access(), out); err != nil {
		return err
	}
	fmt.Fprint(out, "\nSo far the Gate has looked at pod health alone. Some bad versions are perfectly Ready.\n"+
		"From here on it also reads Prometheus, which scrapes the counters of the pods' simulated traffic.\n")
	return story.PlayMetrics(ctx, stack.Access(), story.MetricsOptions{Prometheus: stack.Prometheus(), Short: true}, out)
}
