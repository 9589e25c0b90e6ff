package embedded

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-logr/logr/funcr"

	"refit.dev/deploy/test/stack/controlplane"
	"refit.dev/deploy/test/stack/natsserver"
	"refit.dev/deploy/test/stack/simnode"
	"refit.dev/deploy/test/stack/usageserver"
	"refit.dev/deploy/test/toolchain"
	"refit.dev/shared/bus"
)

// readyTimeout is generous for the sake of busy machines. A process that dies is noticed at once.
const readyTimeout = 2 * time.Minute

const natsReplicas = 3

// ErrNotBuilt says that a service's binary is missing.
var ErrNotBuilt = errors.New("run make build first")

// Start returns once all four services are ready. If it fails or ctx ends first, it leaves nothing
// behind. After that, ctx has no effect, and the caller must call Stop.
func Start(ctx context.Context, options Options) (*Stack, error) {
	root, err := toolchain.RepoRoot()
	if err != nil {
		return nil, err
	}
	s := &Stack{options: options.withDefaults(), services: map[bus.Service]*Service{}, crashes: make(chan error, 1)}
	if s.options.BinDir == "" {
		s.options.BinDir = filepath.Join(root, "bin")
	}
	// Check for the binaries first, because fetching the control plane can take a long time.
	for _, name := range bus.Services() {
		if _, err := exec.LookPath(s.binary(name)); err != nil {
			return nil, fmt.Errorf("there is no program %s: %w", s.binary(name), ErrNotBuilt)
		}
	}
	manifests, err := readManifests(filepath.Join(root, "charts", "refit", "files"))
	if err != nil {
		return nil, err
	}

	if err := s.start(ctx, manifests); err != nil {
		for _, service := range s.services {
			service.Kill()
		}
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *Stack) binary(name bus.Service) string {
	if chart := s.options.Chart; chart != nil && chart.Source != "" {
		return filepath.Join(chart.Source, "bin", string(name))
	}
	return filepath.Join(s.options.BinDir, string(name))
}

func (s *Stack) logPath(name string) string { return filepath.Join(s.options.LogDir, name+".log") }

func (s *Stack) start(ctx context.Context, manifests manifests) error {
	if err := s.makeDirs(); err != nil {
		return err
	}
	tools, err := toolchain.Open(s.options.Downloads)
	if err != nil {
		return err
	}
	if err := s.startPrometheus(ctx, tools); err != nil {
		return err
	}
	if err := s.startControlPlane(ctx, tools); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	if err := s.startNodes(ctx); err != nil {
		return err
	}
	if err := s.startNATS(ctx); err != nil {
		return err
	}
	s.options.Progress("Installing Refit's CRDs, RBAC and webhook configurations")
	var accounts map[bus.Service]account
	if s.options.Chart != nil {
		accounts, err = s.installChart(ctx, *s.options.Chart)
	} else {
		accounts, err = install(ctx, s.plane.Access().Config, manifests)
	}
	if err != nil {
		return fmt.Errorf("installing Refit: %w", err)
	}
	if err := s.startServices(ctx, accounts); err != nil {
		return err
	}
	return s.monitoring.scrape(ctx, s.nodes.Metrics(), s.reportCrash)
}

func (s *Stack) makeDirs() error {
	var err error
	if s.dir, err = os.MkdirTemp(s.options.TempDir, "refit-stack-"); err != nil {
		return err
	}
	if s.options.LogDir == "" {
		s.options.LogDir = filepath.Join(s.dir, "logs")
	}
	return os.MkdirAll(s.options.LogDir, 0o755)
}

func (s *Stack) startControlPlane(ctx context.Context, tools *toolchain.Cache) (err error) {
	s.plane, err = controlplane.Start(ctx, controlplane.Options{
		Tools:                  tools,
		Dir:                    s.dir,
		LogDir:                 s.options.LogDir,
		Progress:               s.options.Progress,
		OnCrash:                s.reportCrash,
		APIServerFlags:         s.options.APIServerFlags,
		ControllerManagerFlags: s.options.ControllerManagerFlags,
		Env:                    s.options.ControlPlaneEnv,
	})
	return err
}

func (s *Stack) startNodes(ctx context.Context) error {
	s.options.Progress("Starting the simulated nodes")
	var err error
	options := s.options.Nodes
	if options.Log.IsZero() {
		if s.nodeLog, err = os.Create(s.logPath("nodes")); err != nil {
			return err
		}
		options.Log = funcr.New(
			func(_, line string) { _, _ = fmt.Fprintln(s.nodeLog, line) },
			funcr.Options{LogTimestamp: true},
		)
	}
	s.nodes, err = simnode.Start(ctx, s.plane.Access().Config, options)
	if err != nil || s.options.UsageResolution == 0 {
		return err
	}
	s.usage, err = usageserver.Start(ctx, s.plane.Access().Config, s.options.UsageResolution)
	return err
}

func (s *Stack) startNATS(ctx context.Context) (err error) {
	options := natsserver.Options{StoreDir: filepath.Join(s.dir, "nats"), Log: s.logPath("nats")}
	if s.options.NATSCluster {
		options.Cluster, err = s.reservePeers(ctx)
	} else {
		options.Address, err = s.ports.Reserve(ctx)
	}
	if err != nil {
		return err
	}
	s.nats = natsserver.New(options)
	if s.options.NATSDown {
		return nil
	}
	s.options.Progress("Starting NATS")
	return s.nats.Start(ctx)
}

func (s *Stack) reservePeers(ctx context.Context) (peers []natsserver.Peer, err error) {
	for range natsReplicas {
		clients, clientsErr := s.ports.Reserve(ctx)
		routes, routesErr := s.ports.Reserve(ctx)
		peers, err = append(peers, natsserver.Peer{Clients: clients, Routes: routes}), errors.Join(err, clientsErr, routesErr)
	}
	return peers, err
}

func (s *Stack) startServices(ctx context.Context, accounts map[bus.Service]account) error {
	names := slices.DeleteFunc(bus.Services(), func(name bus.Service) bool { return accounts[name].token == "" })
	for _, name := range names {
		s.options.Progress("Starting " + string(name))
		service, err := s.newService(ctx, name, accounts[name])
		if err != nil {
			return err
		}
		s.services[name] = service
		if err := service.Launch(); err != nil {
			return err
		}
	}
	for _, name := range names {
		if err := s.services[name].await(ctx); err != nil {
			return err
		}
	}
	return nil
}
