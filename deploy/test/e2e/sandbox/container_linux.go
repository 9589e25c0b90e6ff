package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/wait"
)

// InitContainer is Init for the first process of a container, whose engine has made the namespaces.
// The container needs a cgroup namespace of its own, a tmpfs on /run, and the rights to mount and to
// configure its network. Ending ctx kills the program inside.
func InitContainer(ctx context.Context) (int, error) {
	if os.Getpid() != 1 {
		return 0, errors.New("this must be the first process of a container")
	}
	if err := mount("", "/", "", unix.MS_REC|unix.MS_SHARED, ""); err != nil {
		return 0, err
	}
	if err := takeOverCgroups(ctx); err != nil {
		return 0, err
	}
	if err := shieldKernelSettings(); err != nil {
		return 0, err
	}
	// The engine's own address can change from one start to the next, and its neighbours can reach it.
	output, err := exec.CommandContext(ctx, "ip", "address", "add", Address+"/32", "dev", "lo").CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("giving the sandbox its address: %w: %s", err, bytes.TrimSpace(output))
	}
	if err := forward(); err != nil {
		return 0, err
	}
	return runInside(ctx)
}

// takeOverCgroups makes writable what the engine mounted read-only.
func takeOverCgroups(ctx context.Context) error {
	mounts, err := mountinfo.GetMounts(mountinfo.PrefixFilter(cgroupRoot))
	if err != nil {
		return fmt.Errorf("listing cgroup mounts: %w", err)
	}
	// The network plugins write a bridge's settings through /sys.
	for _, m := range append(mounts, &mountinfo.Info{Mountpoint: "/sys"}) {
		const flags = unix.MS_REMOUNT | unix.MS_BIND | unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC
		if err := mount("", m.Mountpoint, "", flags, ""); err != nil {
			return err
		}
	}
	hierarchies, err := findHierarchies()
	if err != nil || !hierarchies[0].unified() {
		return err
	}
	// Docker starts each health check in the root cgroup, which can make an attempt fail. So retry.
	var last error
	if wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 30*time.Second, true, func(context.Context) (bool, error) {
		last = vacate(cgroupRoot)
		return last == nil, nil
	}) != nil {
		return fmt.Errorf("preparing the container's cgroup: %w", last)
	}
	return nil
}

// vacate moves a version 2 cgroup's processes to a child, since a cgroup that is not the real root
// must hold none if it is to pass controllers on.
func vacate(dir string) error {
	leaf := filepath.Join(dir, "node")
	if err := os.MkdirAll(leaf, 0o755); err != nil {
		return err
	}
	members, err := os.ReadFile(filepath.Join(dir, "cgroup.procs"))
	if err != nil {
		return err
	}
	for pid := range strings.FieldsSeq(string(members)) {
		if err := os.WriteFile(filepath.Join(leaf, "cgroup.procs"), []byte(pid), 0); err != nil {
			return err
		}
	}
	return delegateControllers(dir)
}
