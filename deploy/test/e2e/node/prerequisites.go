package node

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"

	"refit.dev/deploy/test/toolchain"
)

// Check reports the first program that a node needs from the operating system and cannot find.
func Check() error {
	for _, need := range []struct{ program, pkg string }{
		{"containerd", "containerd"},
		{"containerd-shim-runc-v2", "containerd"},
		{"ctr", "containerd"},
		{"runc", "runc"},
		{"iptables", "iptables"},
		{"conntrack", "conntrack"},
		{"mount", "mount"},
	} {
		if _, err := exec.LookPath(need.program); err != nil {
			return fmt.Errorf("%s is not on the PATH: install %s", need.program, need.pkg)
		}
	}
	_, err := NetworkPlugins()
	return err
}

// NetworkPlugins returns the directory of the CNI plugins.
func NetworkPlugins() (string, error) {
	dirs := []string{"/usr/lib/cni", "/usr/libexec/cni", "/opt/cni/bin"}
	for _, dir := range dirs {
		if _, err := exec.LookPath(filepath.Join(dir, "bridge")); err == nil {
			return dir, nil
		}
	}
	return "", fmt.Errorf("the CNI plugins are in none of %v: install containernetworking-plugins", dirs)
}

// Fetch gets the pinned programs that Start runs. It must come before the sandbox, which cannot
// download anything.
func Fetch(ctx context.Context, tools *toolchain.Cache) error {
	for _, program := range []toolchain.Program{
		toolchain.Etcd, toolchain.APIServer, toolchain.ControllerManager, toolchain.Scheduler,
		toolchain.Kubectl, toolchain.Kubelet, toolchain.KubeProxy, toolchain.CoreDNS, toolchain.Prometheus,
	} {
		if _, err := tools.Path(ctx, program); err != nil {
			return err
		}
	}
	return nil
}
