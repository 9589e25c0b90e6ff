package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/netip"
	"os"
	"time"

	"refit.dev/deploy/compose/layout"
	"refit.dev/deploy/images/archive"
	"refit.dev/deploy/images/catalog"
	"refit.dev/deploy/test/e2e/node"
	"refit.dev/deploy/test/stack/access"
	"refit.dev/deploy/test/toolchain"
)

const (
	apiPort      = 6443
	proxyAddress = ":3128"
	logDir       = "/var/log"
)

// serve runs the cluster until ctx or any component ends.
func serve(ctx context.Context) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	log.Printf("Starting Kubernetes. Its components' logs are in %s.", logDir)
	if err := start(ctx, fail); err != nil {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return err
	}
	log.Print("Kubernetes is ready.")
	proxy := &http.Server{
		Addr:              proxyAddress,
		Handler:           newScrapeProxy(netip.MustParsePrefix(node.PodCIDR)),
		ReadHeaderTimeout: time.Minute,
	}
	go func() { fail(proxy.ListenAndServe()) }()
	<-ctx.Done()
	return context.Cause(ctx)
}

func start(ctx context.Context, onCrash func(error)) error {
	pause, err := archive.ReadDir(catalog.Node.Dir(layout.Archives))
	if err != nil {
		return err
	}
	examples, err := archive.ReadDir(catalog.Examples.Dir(layout.Archives))
	if err != nil {
		return err
	}
	cluster, err := node.Start(ctx, node.Options{
		Tools:        toolchain.Installed(layout.Programs),
		PauseArchive: pause[0].Path,
		LogDir:       logDir,
		PublicPort:   apiPort,
		OnCrash:      onCrash,
	})
	if err != nil {
		return err
	}
	for _, example := range examples {
		if err := cluster.Publish(ctx, example.Reference, example.Image); err != nil {
			return err
		}
	}
	admin := cluster.Access().Config
	err = access.WriteKubeconfig(layout.Kubeconfig, fmt.Sprintf("https://kubernetes:%d", apiPort), admin.CAData,
		admin.BearerToken)
	if err != nil {
		return err
	}
	return os.Chown(layout.Kubeconfig, layout.NonRoot, layout.NonRoot)
}
