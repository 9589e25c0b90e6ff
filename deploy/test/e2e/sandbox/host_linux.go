package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// Check reports why this process cannot make a sandbox, if it cannot.
func Check() error {
	if os.Geteuid() != 0 {
		return errors.New("a real kubelet needs root: run this again as root")
	}
	if _, err := exec.LookPath("ip"); err != nil {
		return errors.New("ip is not on the PATH: install iproute2")
	}
	return nil
}

// Run starts this program again in a new sandbox, with the same arguments and with env added, and
// returns its exit code. Ending ctx kills it. By the time Run returns, the sandbox is gone.
func Run(ctx context.Context, env []string) (code int, err error) {
	hierarchies, err := findHierarchies()
	if err != nil {
		return 0, err
	}
	cgroup := "refit-e2e-" + strings.ToLower(rand.Text()[:8])
	defer func() { err = errors.Join(err, removeCgroup(context.WithoutCancel(ctx), hierarchies, cgroup)) }()
	if err := createCgroup(hierarchies, cgroup); err != nil {
		return 0, err
	}

	// Pdeathsig follows the thread that started the child, not the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	child := exec.CommandContext(ctx, "/proc/self/exe")
	child.Args = os.Args
	child.Env = slices.Concat(withoutProxies(os.Environ()), env, []string{
		AsInit.variable(),
		cgroupVariable + "=" + cgroup,
	})
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	child.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET |
			syscall.CLONE_NEWIPC | syscall.CLONE_NEWUTS,
		Pdeathsig: syscall.SIGKILL,
		// Ctrl-C must reach only this process, which is the one that cleans up.
		Setsid: true,
	}
	err = child.Run()
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exit.ExitCode(), nil
	}
	if err != nil {
		return 0, fmt.Errorf("running in new namespaces: %w", err)
	}
	return 0, nil
}

// withoutProxies drops HTTPS_PROXY and its kin. The sandbox cannot reach a proxy, and its programs
// would try one even for each other.
func withoutProxies(env []string) []string {
	return slices.DeleteFunc(env, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return strings.HasSuffix(strings.ToUpper(name), "_PROXY")
	})
}
