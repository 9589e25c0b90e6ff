package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"

	"refit.dev/deploy/test/e2e/node"
	"refit.dev/deploy/test/e2e/sandbox"
	"refit.dev/deploy/test/toolchain"
)

// logsVariable tells the tests where to put logs, in a directory that outlives the sandbox.
const logsVariable = "REFIT_E2E_LOGS"

func TestMain(m *testing.M) {
	var code int
	var err error
	switch sandbox.CurrentStage() {
	case sandbox.Inside:
		code = m.Run()
	case sandbox.AsInit:
		code, err = sandbox.Init(context.Background())
	default:
		code, err = runInSandbox()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		code = 1
	}
	os.Exit(code)
}

func runInSandbox() (int, error) {
	ctx, stop := signal.NotifyContext(context.Background(),
		syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	if err := prepare(ctx); err != nil {
		return 0, err
	}
	logs, err := makeLogDir()
	if err != nil {
		return 0, err
	}
	// kubectl and Helm would otherwise read the user's settings, and cache in the user's home.
	code, err := sandbox.Run(ctx, []string{logsVariable + "=" + logs, "HOME=" + sandbox.StateDir})
	if code != 0 || err != nil {
		fmt.Fprintln(os.Stderr, "e2e: logs are in", logs)
		return code, err
	}
	return 0, os.RemoveAll(logs)
}

func prepare(ctx context.Context) error {
	if err := sandbox.Check(); err != nil {
		return err
	}
	if err := node.Check(); err != nil {
		return err
	}
	tools, err := toolchain.Open(os.Stderr)
	if err != nil {
		return err
	}
	if _, err := tools.Path(ctx, toolchain.Helm); err != nil {
		return err
	}
	// Without Traefik only one step cannot run, and that step says so.
	if err := node.FetchTraefik(ctx, tools); err != nil && !errors.Is(err, toolchain.ErrCondaOnly) {
		return err
	}
	return node.Fetch(ctx, tools)
}

func makeLogDir() (string, error) {
	root, err := toolchain.RepoRoot()
	if err != nil {
		return "", err
	}
	parent := filepath.Join(root, ".local", "e2e")
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, "logs-")
	if err != nil {
		return "", err
	}
	// Whoever ran the tests with sudo will want to read them without it.
	return dir, os.Chmod(dir, 0o755)
}
