package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"testing"

	"refit.dev/deploy/compose/engine"
	"refit.dev/deploy/compose/images"
	"refit.dev/deploy/test/e2e/sandbox"
	"refit.dev/deploy/test/toolchain"
)

// TestMain uses the engine that is running. If none is, the tests run in a sandbox and start their own.
func TestMain(m *testing.M) {
	var code int
	var err error
	ctx := context.Background()
	switch stage := sandbox.CurrentStage(); {
	case stage == sandbox.AsInit:
		code, err = sandbox.Init(ctx)
	case stage == sandbox.Inside || engine.Check(ctx) == nil:
		code = m.Run()
	default:
		code, err = runInSandbox(ctx)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		code = 1
	}
	os.Exit(code)
}

func runInSandbox(ctx context.Context) (int, error) {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	if _, err := exec.LookPath("dockerd"); err != nil {
		return 0, errors.New("no Docker engine is running, and there is no dockerd to start: install docker.io")
	}
	if err := errors.Join(sandbox.Check(), images.Check()); err != nil {
		return 0, err
	}
	if err := fetch(ctx); err != nil {
		return 0, err
	}
	return sandbox.Run(ctx, []string{
		"DOCKER_HOST=unix://" + dockerSocket,
		"DOCKER_CONTEXT=",
		"DOCKER_CONFIG=" + sandbox.StateDir,
	})
}

// fetch gets the programs and the modules that the images need, since a sandbox cannot download.
func fetch(ctx context.Context) error {
	root, err := toolchain.RepoRoot()
	if err != nil {
		return err
	}
	tools, err := toolchain.Open(os.Stderr)
	if err != nil {
		return err
	}
	if _, err := tools.Path(ctx, toolchain.DockerCompose); err != nil && !errors.Is(err, toolchain.ErrCondaOnly) {
		return err
	}
	_, err = images.Builder{Root: root, Tools: tools}.Assemble(ctx, images.Containers()...)
	return err
}
