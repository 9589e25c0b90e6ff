package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const tempDir = "/run/tmp"

func mount(source, target, fstype string, flags uintptr, options string) error {
	if err := unix.Mount(source, target, fstype, flags, options); err != nil {
		return fmt.Errorf("mounting %s: %w", target, err)
	}
	return nil
}

func mountAtNewDir(fstype, target, options string) error {
	if err := os.MkdirAll(target, 0o755); err != nil {
		return err
	}
	return mount(fstype, target, fstype, 0, options)
}

// isolateMounts mounts empty directories over the fixed paths that containerd, the kubelet and CNI plugins write to.
// The rest of the host stays visible, because the tests read the repository.
func isolateMounts() error {
	// MS_PRIVATE stops mounts from propagating to the host. MS_SHARED then lets them propagate within the sandbox,
	// which the kubelet's volumes need.
	for _, propagation := range []uintptr{unix.MS_PRIVATE, unix.MS_SHARED} {
		if err := mount("", "/", "", unix.MS_REC|propagation, ""); err != nil {
			return err
		}
	}
	if err := mount("proc", "/proc", "proc", 0, ""); err != nil {
		return err
	}
	for _, dir := range []string{"/run", "/var/log", "/var/lib/kubelet", "/var/lib/cni"} {
		if err := mountAtNewDir("tmpfs", dir, "mode=755"); err != nil {
			return err
		}
	}
	return errors.Join(os.Mkdir(StateDir, 0o755), os.Mkdir(tempDir, 0o755))
}

// shieldKernelSettings mounts plain files over the sysctls that a kubelet changes at start. They are not namespaced,
// so the kubelet would otherwise leave the host overcommitting memory and set to reboot on a kernel panic.
func shieldKernelSettings() error {
	for _, setting := range []string{
		"vm/overcommit_memory", "vm/panic_on_oom", "kernel/panic", "kernel/panic_on_oops",
		"kernel/keys/root_maxkeys", "kernel/keys/root_maxbytes",
	} {
		target := filepath.Join("/proc/sys", setting)
		value, err := os.ReadFile(target)
		if err != nil {
			return err
		}
		standIn := filepath.Join("/run", "sysctl-"+filepath.Base(setting))
		if err := os.WriteFile(standIn, value, 0o644); err != nil {
			return err
		}
		if err := mount(standIn, target, "", unix.MS_BIND, ""); err != nil {
			return err
		}
	}
	return nil
}
