// Package controlplane runs a real Kubernetes control plane as child processes: etcd, the API
// server, the controller manager and the scheduler. It needs no root, and brings no nodes.
package controlplane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"refit.dev/deploy/test/stack/access"
	"refit.dev/deploy/test/stack/ports"
	"refit.dev/deploy/test/stack/process"
	"refit.dev/deploy/test/toolchain"
)

// startTimeout leaves out the time to fetch programs, and is generous for the sake of busy machines.
const startTimeout = 3 * time.Minute

// ControlPlane is a running control plane.
type ControlPlane struct {
	options   Options
	programs  map[toolchain.Program]string
	config    *rest.Config
	etcdURL   string
	ports     ports.Pool
	processes []*process.Process
}

// Start returns once pods can be created. If it fails or ctx ends first, it leaves nothing running.
// After that, ctx has no effect.
func Start(ctx context.Context, options Options) (*ControlPlane, error) {
	if options.Tools == nil || options.Dir == "" {
		return nil, errors.New("a control plane needs Options.Tools and Options.Dir")
	}
	c := &ControlPlane{options: options.withDefaults(), programs: map[toolchain.Program]string{}}
	for _, program := range []toolchain.Program{
		toolchain.Etcd, toolchain.APIServer, toolchain.ControllerManager, toolchain.Scheduler, toolchain.Kubectl,
	} {
		path, err := options.Tools.Path(ctx, program)
		if err != nil {
			return nil, err
		}
		c.programs[program] = path
	}
	if err := errors.Join(os.MkdirAll(c.options.Dir, 0o700), os.MkdirAll(c.options.LogDir, 0o755)); err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := c.start(ctx); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

// Access returns an administrator's access. Its NATS fields are empty.
func (c *ControlPlane) Access() access.Cluster {
	return access.Cluster{
		Config:     rest.CopyConfig(c.config),
		Kubeconfig: c.file(kubeconfigFile),
		Kubectl:    c.programs[toolchain.Kubectl],
	}
}

// EtcdURL is where etcd serves its clients.
func (c *ControlPlane) EtcdURL() string { return c.etcdURL }

// Stop ends every component. It kills them: they have nothing worth saving, and an API server with
// open watches takes a minute to stop by itself.
func (c *ControlPlane) Stop() {
	for _, p := range slices.Backward(c.processes) {
		p.Kill()
	}
	c.ports.Release()
}

func (c *ControlPlane) start(ctx context.Context) error {
	etcd, etcdErr := c.ports.Reserve(ctx)
	peers, peersErr := c.ports.Reserve(ctx)
	server, serverErr := c.ports.Reserve(ctx)
	if err := errors.Join(etcdErr, peersErr, serverErr); err != nil {
		return err
	}
	server = netip.AddrPortFrom(c.options.AdvertiseAddress, cmp.Or(c.options.PublicPort, server.Port()))
	if err := c.writeCredentials(server, time.Now()); err != nil {
		return err
	}
	client, err := kubernetes.NewForConfig(c.config)
	if err != nil {
		return fmt.Errorf("making a client: %w", err)
	}

	c.etcdURL = "http://" + etcd.String()
	if err := c.run(ctx, toolchain.Etcd, c.etcdFlags(etcd, peers), process.HTTPOK(c.etcdURL+"/health")); err != nil {
		return err
	}
	err = c.run(ctx, toolchain.APIServer, c.apiServerFlags(server, etcd), func(ctx context.Context) error {
		return client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
	if err != nil {
		return err
	}
	// Nothing waits for the scheduler: pods that come first are scheduled a moment later.
	err = c.run(ctx, toolchain.Scheduler, c.clientFlags(kubeconfigFile), func(context.Context) error { return nil })
	if err != nil {
		return err
	}
	// Admission refuses pods until the controller manager has made their ServiceAccount.
	return c.run(ctx, toolchain.ControllerManager, c.controllerManagerFlags(), func(ctx context.Context) error {
		_, err := client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

func (c *ControlPlane) run(
	ctx context.Context,
	program toolchain.Program,
	flags []string,
	ready func(context.Context) error,
) error {
	c.options.Progress("Starting " + string(program))
	p, err := process.Start(process.Spec{
		Name:    string(program),
		Path:    c.programs[program],
		Args:    flags,
		Env:     c.options.Env,
		Log:     filepath.Join(c.options.LogDir, string(program)+".log"),
		OnCrash: c.options.OnCrash,
	})
	if err != nil {
		return err
	}
	c.processes = append(c.processes, p)
	return p.Await(ctx, ready)
}
