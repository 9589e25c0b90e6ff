package images

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"

	"refit.dev/deploy/compose/engine"
	"refit.dev/deploy/compose/layout"
	"refit.dev/deploy/compose/rootfs"
	"refit.dev/deploy/images/archive"
	"refit.dev/deploy/images/catalog"
	"refit.dev/deploy/test/e2e/node"
	"refit.dev/deploy/test/toolchain"
)

func (b Builder) kubernetes(ctx context.Context, image *engine.Image) error {
	image.User = 0
	files := image.Files
	// The kubelet looks up users.
	files.Text("/etc/passwd", []byte("root:x:0:0::/root:\n"))
	files.Text("/etc/group", []byte("root:x:0:\n"))
	for _, dir := range []string{"/tmp", "/root", "/var/log"} {
		files.Dir(dir, 0)
	}
	files.Link("/var/run", "/run")
	addRoots(files)
	for _, program := range []toolchain.Program{
		toolchain.Etcd, toolchain.APIServer, toolchain.ControllerManager, toolchain.Scheduler,
		toolchain.Kubectl, toolchain.Kubelet, toolchain.KubeProxy, toolchain.CoreDNS,
	} {
		if err := b.addTool(ctx, files, program); err != nil {
			return err
		}
	}
	for _, add := range []func(context.Context, *rootfs.Tree) error{addRuntime, addFirewallModules, b.addArchives} {
		if err := add(ctx, files); err != nil {
			return err
		}
	}
	return b.run(ctx, image, own("node"))
}

// addRuntime copies the operating system's programs that a kubelet needs from this machine. That way the image's
// iptables is the same variant, nft or legacy, as the one with which Docker sets up the container's network.
func addRuntime(ctx context.Context, files *rootfs.Tree) error {
	for _, name := range []string{
		"containerd", "containerd-shim-runc-v2", "ctr", "runc", "iptables", "conntrack", "ip", "mount", "umount",
	} {
		source, err := exec.LookPath(name)
		if err != nil {
			return err
		}
		if err := files.Program(ctx, path.Join(layout.Programs, name), source); err != nil {
			return err
		}
	}
	for _, alias := range []string{"iptables-save", "iptables-restore"} {
		files.Link(path.Join(layout.Programs, alias), "iptables")
	}
	plugins, err := node.NetworkPlugins()
	if err != nil {
		return err
	}
	for _, name := range []string{"bridge", "host-local", "loopback"} {
		if err := files.Program(ctx, path.Join(plugins, name), filepath.Join(plugins, name)); err != nil {
			return err
		}
	}
	return nil
}

// addFirewallModules adds the extensions of iptables. It loads them as it goes,
// so ldd does not show them.
func addFirewallModules(ctx context.Context, files *rootfs.Tree) error {
	multiarch, _ := filepath.Glob("/usr/lib/*/xtables")
	for _, dir := range append(multiarch, "/usr/lib64/xtables", "/usr/lib/xtables") {
		if _, err := os.Stat(filepath.Join(dir, "libxt_standard.so")); err != nil {
			continue
		}
		modules, _ := filepath.Glob(filepath.Join(dir, "lib[ix]*t_*.so"))
		for _, module := range modules {
			if err := files.Program(ctx, module, module); err != nil {
				return err
			}
		}
		return nil
	}
	return errors.New("iptables' extensions are in no directory called xtables under /usr/lib")
}

func (b Builder) addArchives(ctx context.Context, files *rootfs.Tree) error {
	writer := archive.NewWriter(b.Root, runtime.GOARCH)
	for _, group := range []catalog.Group{catalog.Node, catalog.Examples} {
		dir := group.Dir(b.cache("images"))
		for _, image := range group.Images("") {
			if err := writer.Write(ctx, image, dir); err != nil {
				return err
			}
			files.Copy(path.Join(group.Dir(layout.Archives), image.File), filepath.Join(dir, image.File))
		}
	}
	return nil
}
