// Package node runs a real one-node Kubernetes inside a sandbox: a control plane, containerd, a kubelet, kube-proxy,
// CoreDNS, Prometheus, and a registry to pull images from. Begin at Start in node.go.
//
// A node has no Stop. It ends with the sandbox, which is the only way to be sure that no container, shim or mount is
// left.
package node

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/kubernetes"

	"refit.dev/deploy/test/e2e/sandbox"
	"refit.dev/deploy/test/stack/access"
	"refit.dev/deploy/test/stack/controlplane"
	"refit.dev/deploy/test/stack/process"
	"refit.dev/deploy/test/stack/promserver"
	"refit.dev/deploy/test/toolchain"
)

const (
	nodeName = "node"
	// PodCIDR is the range of pods' addresses.
	PodCIDR = "10.244.0.0/22"

	// startTimeout is generous for the sake of busy machines.
	startTimeout = 5 * time.Minute
)

// Options configure a node. All but PublicPort are required.
type Options struct {
	// Tools must already hold what Fetch gets.
	Tools *toolchain.Cache
	// PauseArchive is the path of catalog.Pause's archive.
	PauseArchive string
	// LogDir takes a log for each component, and pods' logs.
	LogDir string
	// OnCrash is told of a component that ends.
	OnCrash func(error)
	// PublicPort is set when the node runs in its own container, as in the compose stack. The API server then listens
	// on that port on every interface. Such a node has no Prometheus, and resumes from any state that it finds.
	PublicPort uint16
}

// Node is a running cluster.
type Node struct {
	options Options
	cluster access.Cluster
	client  kubernetes.Interface

	prometheus *promserver.Server
}

// Start returns once the node can run pods. A sandbox can run only one node.
func Start(ctx context.Context, options Options) (*Node, error) {
	if sandbox.CurrentStage() != sandbox.Inside {
		return nil, errors.New("a node would take over this machine: start it inside a sandbox")
	}
	if _, err := os.Stat(statePath("control-plane")); err == nil && options.PublicPort == 0 {
		return nil, errors.New("this sandbox already has a node: repeat the command, not the test")
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	plane, err := controlplane.Start(ctx, controlplane.Options{
		Tools:            options.Tools,
		Dir:              statePath("control-plane"),
		LogDir:           options.LogDir,
		AdvertiseAddress: netip.MustParseAddr(sandbox.Address),
		PublicPort:       options.PublicPort,
		OnCrash:          options.OnCrash,
	})
	if err != nil {
		return nil, err
	}
	n := &Node{options: options, cluster: plane.Access()}
	if n.client, err = kubernetes.NewForConfig(n.cluster.Config); err != nil {
		return nil, fmt.Errorf("making a client: %w", err)
	}
	starts := []func(context.Context) error{n.startRegistry, n.startContainerd, n.startKubelet, n.startProxy, n.startDNS}
	if options.PublicPort == 0 {
		starts = append(starts, n.startPrometheus)
	}
	for _, start := range starts {
		if err := start(ctx); err != nil {
			return nil, err
		}
	}
	return n, nil
}

// Access returns an administrator's access. Its NATS fields are empty.
func (n *Node) Access() access.Cluster { return n.cluster }

func (n *Node) launch(path string, args ...string) (*process.Process, error) {
	name := filepath.Base(path)
	return process.Start(process.Spec{
		Name:    name,
		Path:    path,
		Args:    args,
		Log:     filepath.Join(n.options.LogDir, name+".log"),
		OnCrash: n.options.OnCrash,
	})
}

func (n *Node) runTool(
	ctx context.Context,
	program toolchain.Program,
	ready func(context.Context) error,
	args ...string,
) error {
	path, err := n.options.Tools.Path(ctx, program)
	if err != nil {
		return err
	}
	child, err := n.launch(path, args...)
	if err != nil {
		return err
	}
	return child.Await(ctx, ready)
}

func statePath(name string) string { return filepath.Join(sandbox.StateDir, name) }

func writeState(name, text string) error {
	if err := os.MkdirAll(filepath.Dir(statePath(name)), 0o755); err != nil {
		return err
	}
	return os.WriteFile(statePath(name), []byte(text), 0o644)
}
