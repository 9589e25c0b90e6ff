package node

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"

	"refit.dev/deploy/images/catalog"
)

// containerdSocket is the default, but in the sandbox's own /run.
const containerdSocket = "/run/containerd/containerd.sock"

const containerdConfig = `version = 2
root = %q
disabled_plugins = ["io.containerd.internal.v1.opt"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = %q
# Lowering an OOM score takes CAP_SYS_RESOURCE, which root in a container often lacks.
restrict_oom_score_adj = true
# Loading a profile would change the host.
disable_apparmor = true
cni = {bin_dir = %q, conf_dir = %q}
registry = {config_path = %q}
`

// With a server rather than a mirror, containerd never falls back on looking the name up. Version
// 1.6 ignores a file that has no host table.
const registryConfig = `server = %q
[host]
`

const networkConfig = `{
  "cniVersion": "1.0.0",
  "name": "pods",
  "plugins": [{
    "type": "bridge", "bridge": "pods", "isDefaultGateway": true, "hairpinMode": true,
    "ipam": {"type": "host-local", "subnet": %q}
  }]
}`

func (n *Node) startContainerd(ctx context.Context) error {
	plugins, err := NetworkPlugins()
	if err != nil {
		return err
	}
	err = errors.Join(
		writeState("cni/pods.conflist", fmt.Sprintf(networkConfig, PodCIDR)),
		writeState("registries/"+catalog.Registry+"/hosts.toml", fmt.Sprintf(registryConfig, "http://"+registryAddress)),
		writeState("containerd.toml", fmt.Sprintf(containerdConfig,
			statePath("containerd"), catalog.Pause, plugins, statePath("cni"), statePath("registries"))),
	)
	if err != nil {
		return fmt.Errorf("configuring containerd: %w", err)
	}
	containerd, err := n.launch("containerd", "--config="+statePath("containerd.toml"))
	if err != nil {
		return err
	}
	if err := containerd.Await(ctx, func(ctx context.Context) error { return ctr(ctx, "version") }); err != nil {
		return err
	}
	return n.Import(ctx, n.options.PauseArchive)
}

// Import loads an image archive straight onto the node. The registry does not learn of it.
func (n *Node) Import(ctx context.Context, archive string) error {
	return ctr(ctx, "images", "import", archive)
}

func ctr(ctx context.Context, args ...string) error {
	args = append([]string{"--address=" + containerdSocket, "--namespace=k8s.io"}, args...)
	if output, err := exec.CommandContext(ctx, "ctr", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("ctr %v: %w: %s", args, err, bytes.TrimSpace(output))
	}
	return nil
}
