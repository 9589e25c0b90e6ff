package node

import (
	"context"
	"fmt"
	"net"

	"refit.dev/deploy/test/e2e/sandbox"
	"refit.dev/deploy/test/stack/process"
	"refit.dev/deploy/test/toolchain"
)

// With no forwarder, a name outside the cluster fails at once.
const corefile = `cluster.local:53 {
  bind %s
  errors
  kubernetes {
    kubeconfig %s
  }
}
`

func (n *Node) startProxy(ctx context.Context) error {
	return n.runTool(ctx, toolchain.KubeProxy, process.HTTPOK("http://127.0.0.1:10256/healthz"),
		"--kubeconfig="+n.cluster.Kubeconfig,
		"--hostname-override="+nodeName,
		"--cluster-cidr="+PodCIDR,
		// Without this, Services work between pods only with br_netfilter, which an engine may not load.
		fmt.Sprintf("--masquerade-all=%t", n.options.PublicPort != 0),
		"--healthz-bind-address=127.0.0.1:10256",
		// The size of the connection table belongs to the host.
		"--conntrack-max-per-core=0",
		"--oom-score-adj=0",
	)
}

// startDNS runs CoreDNS beside the kubelet, since as a pod it would need an image.
func (n *Node) startDNS(ctx context.Context) error {
	if err := writeState("Corefile", fmt.Sprintf(corefile, sandbox.Address, n.cluster.Kubeconfig)); err != nil {
		return fmt.Errorf("configuring CoreDNS: %w", err)
	}
	resolver := &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, net.JoinHostPort(sandbox.Address, "53"))
	}}
	resolves := func(ctx context.Context) error {
		_, err := resolver.LookupHost(ctx, "kubernetes.default.svc.cluster.local.")
		return err
	}
	return n.runTool(ctx, toolchain.CoreDNS, resolves, "-conf", statePath("Corefile"))
}
