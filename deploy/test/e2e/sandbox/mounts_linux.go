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

// isolateMounts covers the places where containerd, the kubelet and CNI plugins write whatever they
// are told. The rest of the host stays visible, because the tests read the repository.
func isolateMounts() error {
	// Private cuts the ties to the host. Shared, which the kubelet's volumes need, then makes new ones.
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

// shieldKernelSettings puts plain files over the settings that a kubelet changes at start. No
// namespace confines these, so it would leave the host overcommitting memory and set to reboot on
// any kernel fault.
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
