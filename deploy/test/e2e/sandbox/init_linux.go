package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Init sets up the sandbox, runs this program inside it and returns its exit code. The caller must then exit.
func Init(ctx context.Context) (int, error) {
	if os.Getpid() != 1 {
		return 0, fmt.Errorf("%s is set outside a sandbox: unset it", stageVariable)
	}
	// A cgroup namespace belongs to the thread that made it and to that thread's children.
	runtime.LockOSThread()

	if err := isolateMounts(); err != nil {
		return 0, err
	}
	if err := enterCgroup(os.Getenv(cgroupVariable)); err != nil {
		return 0, err
	}
	if err := shieldKernelSettings(); err != nil {
		return 0, err
	}
	if err := buildNetwork(ctx); err != nil {
		return 0, err
	}
	return runInside(ctx, "TMPDIR="+tempDir)
}

func runInside(ctx context.Context, env ...string) (int, error) {
	child := exec.CommandContext(ctx, "/proc/self/exe")
	child.Args = os.Args
	child.Env = slices.Concat(os.Environ(), env, []string{Inside.variable()})
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	if err := child.Start(); err != nil {
		return 0, fmt.Errorf("starting inside the sandbox: %w", err)
	}
	return reapUntil(child.Process.Pid)
}

// reapUntil reaps orphaned processes, such as container shims, until pid exits. This is why init is a separate
// process: waiting for any child would take exit codes away from os/exec.
func reapUntil(pid int) (int, error) {
	for {
		var status unix.WaitStatus
		ended, err := unix.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, fmt.Errorf("waiting for the sandbox's processes: %w", err)
		case ended == pid && status.Signaled():
			return 0, fmt.Errorf("the sandbox's main process ended by signal: %s", status.Signal())
		case ended == pid:
			return status.ExitStatus(), nil
		}
	}
}

func buildNetwork(ctx context.Context) error {
	// kube-proxy can rewrite a Service's address only if some route matches it. So there is a default route, through
	// an interface that leads nowhere.
	ip := exec.CommandContext(ctx, "ip", "-batch", "-")
	ip.Stdin = strings.NewReader(`link set lo up
link add uplink type veth peer name nowhere
address add ` + Address + `/24 dev uplink
link set uplink up
link set nowhere up
route add default dev uplink
`)
	if output, err := ip.CombinedOutput(); err != nil {
		return fmt.Errorf("building the sandbox's network: %w: %s", err, bytes.TrimSpace(output))
	}
	return forward()
}

func forward() error {
	if err := os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0); err != nil {
		return fmt.Errorf("turning on forwarding: %w", err)
	}
	return nil
}
