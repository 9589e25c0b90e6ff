package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/wait"
)

func createCgroup(hierarchies []hierarchy, name string) error {
	for _, h := range hierarchies {
		if err := h.create(name); err != nil {
			return fmt.Errorf("creating a cgroup: %w", err)
		}
	}
	return nil
}

func (h hierarchy) create(name string) error {
	dir := filepath.Join(h.parent, name)
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	if h.unified() {
		return delegateControllers(h.parent)
	}
	if !slices.Contains(strings.Split(h.controllers, ","), "cpuset") {
		return nil
	}
	// A new cpuset has no processors and no memory, and admits no process until it does.
	for _, file := range []string{"cpuset.cpus", "cpuset.mems"} {
		value, err := os.ReadFile(filepath.Join(h.parent, file))
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, file), value, 0); err != nil {
			return err
		}
	}
	return nil
}

// delegateControllers lets the children of a version 2 cgroup use the controllers that a kubelet does.
func delegateControllers(dir string) error {
	available, err := os.ReadFile(filepath.Join(dir, "cgroup.controllers"))
	if err != nil {
		return err
	}
	for controller := range strings.FieldsSeq(string(available)) {
		if !slices.Contains([]string{"cpu", "cpuset", "hugetlb", "io", "memory", "pids"}, controller) {
			continue
		}
		if err := os.WriteFile(filepath.Join(dir, "cgroup.subtree_control"), []byte("+"+controller), 0); err != nil {
			return fmt.Errorf("enabling the %s controller: %w", controller, err)
		}
	}
	return nil
}

// enterCgroup makes the named cgroup look like the root of every hierarchy. A kubelet then finds no
// pods but its own, and leaves nothing outside that cgroup.
func enterCgroup(name string) error {
	hierarchies, err := findHierarchies()
	if err != nil {
		return err
	}
	for _, h := range hierarchies {
		if err := join(filepath.Join(h.parent, name)); err != nil {
			return err
		}
	}
	if err := unix.Unshare(unix.CLONE_NEWCGROUP); err != nil {
		return fmt.Errorf("making a cgroup namespace: %w", err)
	}
	// Covering the host's mounts is not enough: runc would still find them in the mount table.
	if err := unix.Unmount("/sys", unix.MNT_DETACH); err != nil {
		return fmt.Errorf("unmounting the host's /sys: %w", err)
	}
	if err := mount("sysfs", "/sys", "sysfs", 0, ""); err != nil {
		return err
	}
	if hierarchies[0].unified() {
		return mountUnified()
	}
	return mountSeparate(hierarchies)
}

func join(dir string) error {
	if err := os.WriteFile(filepath.Join(dir, "cgroup.procs"), []byte("0"), 0); err != nil {
		return fmt.Errorf("joining a cgroup: %w", err)
	}
	return nil
}

func mountUnified() error {
	if err := mount("cgroup2", cgroupRoot, "cgroup2", 0, ""); err != nil {
		return err
	}
	// This root is not the real one, so it must hold no process if it is to pass controllers on.
	leaf := filepath.Join(cgroupRoot, "node")
	if err := os.Mkdir(leaf, 0o755); err != nil {
		return err
	}
	if err := join(leaf); err != nil {
		return err
	}
	return delegateControllers(cgroupRoot)
}

func mountSeparate(hierarchies []hierarchy) error {
	if err := mount("tmpfs", cgroupRoot, "tmpfs", 0, "mode=755"); err != nil {
		return err
	}
	for _, h := range hierarchies {
		if err := mountAtNewDir("cgroup", h.mountPoint, h.controllers); err != nil {
			return err
		}
		// Controllers that share a hierarchy are each looked up by their own name.
		for controller := range strings.SplitSeq(filepath.Base(h.mountPoint), ",") {
			err := os.Symlink(h.mountPoint, filepath.Join(cgroupRoot, controller))
			if err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return nil
}

// removeCgroup retries, because a cgroup stays busy for a moment after its last process has gone.
func removeCgroup(ctx context.Context, hierarchies []hierarchy, name string) error {
	var failures error
	expired := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 30*time.Second, true,
		func(context.Context) (bool, error) {
			failures = nil
			for _, h := range hierarchies {
				failures = errors.Join(failures, removeTree(filepath.Join(h.parent, name)))
			}
			return failures == nil, nil
		})
	if expired != nil {
		return fmt.Errorf("removing cgroup %s: %w", name, failures)
	}
	return nil
}

// removeTree removes only directories. A cgroup's files cannot be removed, and go with it.
func removeTree(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		if err := removeTree(filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return os.Remove(dir)
}
