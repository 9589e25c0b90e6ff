package node

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"refit.dev/deploy/images/catalog"
)

// registryAddress, on the sandbox's own loopback, is where containerd goes for catalog.Registry.
const registryAddress = "127.0.0.1:5000"

func (n *Node) startRegistry(ctx context.Context) error {
	requests, err := os.Create(filepath.Join(n.options.LogDir, "registry.log"))
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", registryAddress)
	if err != nil {
		return fmt.Errorf("starting the registry: %w", err)
	}
	server := &http.Server{
		Handler:           registry.New(registry.Logger(log.New(requests, "", log.LstdFlags))),
		ReadHeaderTimeout: time.Minute,
	}
	go func() { n.options.OnCrash(fmt.Errorf("the registry ended: %w", server.Serve(listener))) }()
	return nil
}

// Publish lets the node pull image by reference, which must be in catalog.Registry.
func (n *Node) Publish(ctx context.Context, reference string, image v1.Image) error {
	path, ours := strings.CutPrefix(reference, catalog.Registry+"/")
	if !ours {
		return fmt.Errorf("the node pulls only from %s, so cannot have %s", catalog.Registry, reference)
	}
	tag, err := name.NewTag(registryAddress + "/" + path)
	if err == nil {
		err = remote.Write(tag, image, remote.WithContext(ctx))
	}
	if err != nil {
		return fmt.Errorf("publishing %s: %w", reference, err)
	}
	return nil
}
