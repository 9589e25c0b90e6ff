package trial

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/embedded"
	"refit.dev/deploy/test/stack/simnode"
	"refit.dev/deploy/test/toolchain"
	"refit.dev/shared/bus"
)

// MaxPods is how many nodes a Cluster has, and so the size of the largest DaemonSet.
const MaxPods = 8

// Cluster is an embedded stack that is reused for many scenarios, because starting it takes longer than a scenario.
type Stage struct {
	*embedded.Stack
	User *user.User
	// failingWebhook answers every call with 404, which fails any Canary that uses it.
	refuser *httptest.Server
	scenes  atomic.Int64

	routesOnce sync.Once
	routesErr  error
}

// Open starts a stack with short leases, whose logs are in a new directory .local/<purpose>-*.
func Open(ctx context.Context, purpose string, options embedded.Options) (*Stage, error) {
	root, err := toolchain.RepoRoot()
	if err != nil {
		return nil, err
	}
	local := filepath.Join(root, ".local")
	if err := os.MkdirAll(local, 0o755); err != nil {
		return nil, err
	}
	if options.LogDir, err = os.MkdirTemp(local, purpose+"-"); err != nil {
		return nil, err
	}
	options.ShortLease, options.Nodes = true, simnode.Options{Nodes: MaxPods}
	options.Env = append(options.Env, "REFIT_MIN_INTERVAL=1s", "REFIT_DRAIN_DELAY=1s")
	// Nodes would otherwise be marked as lost after a long outage of the API server, and simulated nodes never report
	// their status again.
	options.ControllerManagerFlags = []string{"--node-monitor-grace-period=1h"}
	// Several clusters run at once and processors are the limit, so trade memory for less garbage collection.
	options.ControlPlaneEnv = []string{"GOGC=300"}
	stack, err := embedded.Start(ctx, options)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(options.LogDir))
	}
	s := &Stage{Stack: stack, refuser: httptest.NewServer(http.NotFoundHandler())}
	if s.User, err = user.New(stack.Access()); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close stops the stack, and removes its logs.
func (s *Stage) Close() {
	s.stop()
	_ = os.RemoveAll(s.LogDir())
}

// Abandon stops a cluster after a failure, so that what is left over cannot fail a later scenario. It keeps the logs,
// and returns cause with their location added.
func (s *Stage) Abandon(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		s.Close()
		return cause
	}
	s.stop()
	return fmt.Errorf("%w\nThe logs and the history are in %s", cause, s.LogDir())
}

func (s *Stage) stop() {
	// The error is ignored. Clean shutdown is not under test here, and a service may just have lost its short lease.
	_ = s.Stop()
	s.refuser.Close()
}

// CheckNoCrashes returns an error if a process has crashed or a service has logged a panic. A retry or a restart
// would otherwise hide both.
func (s *Stage) Sound() error {
	select {
	case crash := <-s.Crashed():
		return crash
	default:
	}
	for _, service := range bus.Services() {
		// A standby has a log of its own.
		paths, _ := filepath.Glob(filepath.Join(s.LogDir(), string(service)+"*.log"))
		for _, path := range paths {
			log, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			for line := range strings.Lines(string(log)) {
				if strings.Contains(line, "panic") {
					return fmt.Errorf("%s logged: %s", service, line)
				}
			}
		}
	}
	return nil
}

// installRoutes installs the HTTPRoute CRD, once. The rest of Gateway API would slow every restart of the API server.
func (s *Stage) installRoutes(ctx context.Context) error {
	s.routesOnce.Do(func() {
		tools, err := toolchain.Open(os.Stderr)
		var dir string
		if err == nil {
			dir, err = tools.Definitions(ctx, toolchain.GatewayAPI)
		}
		if err == nil {
			_, err = s.User.Kubectl(
				ctx,
				"create",
				"--validate=false",
				"--filename",
				filepath.Join(dir, "gateway.networking.k8s.io_httproutes.yaml"),
			)
		}
		s.routesErr = err
	})
	return s.routesErr
}

// Reconfigure stops a service and starts it again, with more flags if there are any.
func (s *Stage) Reconfigure(ctx context.Context, service bus.Service, flags ...string) error {
	// The error is ignored, because on a busy machine the service may lose its short lease while it stops.
	_ = s.Service(service).Stop(ctx)
	return s.Service(service).Restart(ctx, flags...)
}
