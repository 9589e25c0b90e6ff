package node

import (
	"context"
	"net"
	"path/filepath"

	"refit.dev/deploy/test/e2e/sandbox"
	"refit.dev/deploy/test/stack/process"
	"refit.dev/deploy/test/stack/routerapis"
	"refit.dev/deploy/test/toolchain"
)

// FetchTraefik gets what StartTraefik needs. Like Fetch, it must come before the sandbox.
func FetchTraefik(ctx context.Context, tools *toolchain.Cache) error {
	if _, err := tools.Definitions(ctx, toolchain.GatewayAPI); err != nil {
		return err
	}
	_, err := tools.Path(ctx, toolchain.Traefik)
	return err
}

// StartTraefik installs Gateway API and serves it from beside the kubelet, since as a pod Traefik would
// need an image. It returns the URL of listeners on port 8000.
func (n *Node) StartTraefik(ctx context.Context) (string, error) {
	path, err := n.options.Tools.Path(ctx, toolchain.Traefik)
	if err != nil {
		return "", err
	}
	if err := routerapis.Install(ctx, n.cluster, toolchain.GatewayAPI); err != nil {
		return "", err
	}
	address := net.JoinHostPort(sandbox.Address, "8000")
	traefik, err := process.Start(process.Spec{
		Name: "traefik",
		Path: path,
		Args: []string{
			"--global.checknewversion=false", "--global.sendanonymoususage=false", "--log.level=INFO", "--log.nocolor",
			"--entrypoints.web.address=" + address, "--ping.entrypoint=web", "--providers.kubernetesgateway",
		},
		Env:     []string{"KUBECONFIG=" + n.cluster.Kubeconfig},
		Log:     filepath.Join(n.options.LogDir, "traefik.log"),
		OnCrash: n.options.OnCrash,
	})
	if err != nil {
		return "", err
	}
	return "http://" + address, traefik.Await(ctx, process.HTTPOK("http://"+address+"/ping"))
}
