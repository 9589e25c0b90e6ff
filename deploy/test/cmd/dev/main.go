// Command dev runs the embedded stack in the foreground until it is interrupted.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"refit.dev/deploy/test/stack/dashboardserver"
	"refit.dev/deploy/test/stack/embedded"
	"refit.dev/deploy/test/stack/routerapis"
	"refit.dev/deploy/test/stack/simnode"
	"refit.dev/deploy/test/toolchain"
)

func main() {
	nodes := flag.Int("nodes", 3, "how many nodes to simulate")
	flag.Parse()
	if flag.NArg() > 0 || *nodes < 1 {
		fmt.Fprintln(os.Stderr, "usage: dev [-nodes N], where N is at least 1")
		os.Exit(2)
	}
	if err := runInRepo(*nodes); err != nil {
		fmt.Fprintln(os.Stderr, "dev:", err)
		os.Exit(1)
	}
}

func runInRepo(nodes int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	root, err := toolchain.RepoRoot()
	if err != nil {
		return err
	}
	return run(ctx, localDir(filepath.Join(root, ".local")), nodes, os.Stdout)
}

func run(ctx context.Context, local localDir, nodes int, out io.Writer) error {
	release, err := local.claim()
	if err != nil {
		return err
	}
	defer release()

	stack, err := embedded.Start(ctx, embedded.Options{
		TempDir:    local.state(),
		LogDir:     local.logs(),
		Nodes:      simnode.Options{Nodes: nodes},
		Prometheus: true,
		Env:        append(consoleLogs(), embedded.DefaultMinUptime, embedded.DefaultLookahead),
		Progress:   func(step string) { fmt.Fprintln(out, step) },
	})
	if errors.Is(err, context.Canceled) {
		return nil
	}
	if err != nil {
		return err
	}
	// The canary guide needs this API.
	if err := routerapis.Install(ctx, stack.Access(), toolchain.GatewayAPI); err != nil {
		return errors.Join(err, stack.Stop())
	}
	dashboard, err := dashboardserver.Start(ctx, dashboardserver.Options{
		Kubeconfig: stack.Access().Kubeconfig,
		Dir:        local.state(),
	})
	if err != nil {
		return errors.Join(err, stack.Stop())
	}
	defer dashboard.Kill()
	if err := errors.Join(local.publish(stack), welcome(out, stack, local, dashboard.Address)); err != nil {
		return errors.Join(err, stack.Stop())
	}

	select {
	case <-ctx.Done():
		fmt.Fprintln(out, "\nStopping")
		return stack.Stop()
	case err := <-stack.Crashed():
		// Stopping would report the same crash again, and its consequences.
		_ = stack.Stop()
		return err
	}
}

// consoleLogs makes the services' logs readable, unless the user has chosen a format.
func consoleLogs() []string {
	const variable = "REFIT_LOG_FORMAT"
	if os.Getenv(variable) != "" {
		return nil
	}
	return []string{variable + "=console"}
}
