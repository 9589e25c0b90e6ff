package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"refit.dev/deploy/compose/engine"
	"refit.dev/deploy/test/e2e/sandbox"
	"refit.dev/deploy/test/stack/process"
)

// These are the defaults, but in the sandbox's own /run.
const (
	dockerSocket     = "/run/docker.sock"
	containerdSocket = "/run/containerd/containerd.sock"
)

// The containerd that dockerd would start by itself writes to the host's /opt.
const containerdConfig = `version = 2
root = %q
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.grpc.v1.cri"]
`

// startDocker starts an engine that keeps everything in the sandbox's memory, and ends with the sandbox.
func startDocker(t *testing.T) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), awaitTimeout)
	defer cancel()
	state := func(name string) string { return filepath.Join(sandbox.StateDir, name) }
	// dockerd reads the host's settings from this directory, and an old one writes a key to it.
	if _, err := os.Stat("/etc/docker"); err == nil {
		_, err := engine.Output(exec.CommandContext(ctx, "mount", "--types=tmpfs", "tmpfs", "/etc/docker"))
		must(t, err)
	}
	must(t, os.WriteFile(state("containerd.toml"), fmt.Appendf(nil, containerdConfig, state("containerd")), 0o644))
	containerd, err := process.Start(process.Spec{
		Name: "containerd",
		Path: "containerd",
		Args: []string{"--config=" + state("containerd.toml")},
		Log:  state("containerd.log"),
	})
	must(t, err)
	must(t, containerd.Await(ctx, func(context.Context) error {
		_, err := os.Stat(containerdSocket)
		return err
	}))
	dockerd, err := process.Start(process.Spec{
		Name: "dockerd", Path: "dockerd", Log: state("dockerd.log"),
		Args: []string{"--host=unix://" + dockerSocket, "--containerd=" + containerdSocket, "--data-root=" + state("docker")},
	})
	must(t, err)
	must(t, dockerd.Await(ctx, engine.Check))
}
