package embedded

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"refit.dev/deploy/test/stack/process"
	"refit.dev/shared/bus"
)

// shortMinUptime suits simulated nodes, on which a container that is going to crash does so within a second of being
// ready. Times in a pod's status are in whole seconds, which can shorten the wait by one.
const shortMinUptime = "REFIT_MIN_UPTIME=3s"

// shortLookahead has sidecar-upgrader treat five pods as a large fleet, so that tests cover the reconciles that read
// only some of its pods.
const shortLookahead = "REFIT_LOOKAHEAD=2"

// DefaultMinUptime, in Options.Env, has the first pods of a change with no Gate stay up for as long as in production.
// NoMinUptime leaves that wait out. DefaultLookahead has sidecar-upgrader read as many pods as in production.
const (
	DefaultLookahead = "REFIT_LOOKAHEAD="
	DefaultMinUptime = "REFIT_MIN_UPTIME="
	NoMinUptime      = "REFIT_MIN_UPTIME=0s"
)

// Service is one of Refit's four processes. Its addresses and its log last across restarts.
type Service struct {
	// MetricsAddress serves /metrics, and HealthAddress /healthz and /readyz. Both are host:port.
	MetricsAddress string
	HealthAddress  string
	LogPath        string
	// Kubeconfig is a file with the service's own credentials.
	Kubeconfig string

	spec process.Spec
	mu   sync.Mutex
	// process is nil after Stop or Kill. After a crash it stays, so that Stop can report that.
	process *process.Process
	// logStart is where the latest process's part of the log begins.
	logStart int
}

func (s *Stack) newService(ctx context.Context, name bus.Service, account account) (*Service, error) {
	metrics, metricsErr := s.ports.Reserve(ctx)
	health, healthErr := s.ports.Reserve(ctx)
	kubeconfig := filepath.Join(s.dir, string(name)+".kubeconfig")
	passwordFile := filepath.Join(s.dir, string(name)+".nats-password")
	err := errors.Join(metricsErr, healthErr,
		s.plane.WriteKubeconfig(kubeconfig, account.token),
		os.WriteFile(passwordFile, []byte(s.nats.Password(string(name))), 0o600),
	)
	if err != nil {
		return nil, err
	}
	args := []string{
		"--kubeconfig=" + kubeconfig,
		"--namespace=" + Namespace,
		"--metrics-address=" + metrics.String(),
		"--health-address=" + health.String(),
		"--leader-elect",
		"--nats-url=" + s.nats.URL(),
		"--nats-password-file=" + passwordFile,
	}
	if s.options.ShortLease {
		args = append(args, "--lease-duration=4s")
	}
	if name == bus.Injector {
		webhook, err := s.ports.Reserve(ctx)
		if err != nil {
			return nil, err
		}
		args = append(args, "--webhook-address="+webhook.String(), "--webhook-url=https://"+webhook.String())
	}
	env := slices.Concat(
		account.env,
		[]string{"REFIT_PROMETHEUS_URL=http://" + s.monitoring.address.String(), shortMinUptime, shortLookahead},
		s.options.Env,
	)
	log := s.logPath(string(name))
	service := &Service{
		MetricsAddress: metrics.String(), HealthAddress: health.String(), LogPath: log, Kubeconfig: kubeconfig,
		spec: process.Spec{Name: string(name), Path: s.binary(name), Args: args, Env: env, Log: log},
	}
	service.spec.OnCrash = func(cause error) {
		if err := service.revive(cause); err != nil {
			s.reportCrash(err)
		}
	}
	return service, nil
}

// revive restarts a service that has exited because it lost its lease, as a kubelet would. Any other exit is a crash,
// and is returned.
func (s *Service) revive(exit error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	log, _ := os.ReadFile(s.LogPath)
	switch {
	case !bytes.Contains(log[min(s.logStart, len(log)):], []byte(s.spec.Name+": leader election lost")):
		return exit
	case s.process == nil || s.running():
		return nil
	default:
		return s.spawn()
	}
}

func (s *Service) spawn() (err error) {
	log, _ := os.ReadFile(s.LogPath)
	s.logStart = len(log)
	s.process, err = process.Start(s.spec)
	return err
}

// Start starts a service that is not running, and returns once it is ready. It may not be the
// leader yet: after Kill, the old lease has to run out first.
func (s *Service) Start(ctx context.Context) error {
	if err := s.Launch(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	return s.await(ctx)
}

// Stop sends SIGTERM and waits. It returns an error unless the service exited with status 0, or had
// been stopped or killed before.
func (s *Service) Stop(ctx context.Context) error {
	if p := s.take(); p != nil {
		return p.Stop(ctx)
	}
	return nil
}

// Kill ends the service at once, with no chance to give up its lease or finish a write.
func (s *Service) Kill() {
	if p := s.take(); p != nil {
		p.Kill()
	}
}

// PID returns the service's process ID, or 0 if it is not running.
func (s *Service) PID() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.running() {
		return 0
	}
	return s.process.PID()
}

func (s *Service) running() bool { return s.process != nil && s.process.Err() == nil }

// Launch is Start without the wait.
func (s *Service) Launch() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running() {
		return fmt.Errorf("%s is already running", s.spec.Name)
	}
	return s.spawn()
}

func (s *Service) await(ctx context.Context) error {
	s.mu.Lock()
	p := s.process
	s.mu.Unlock()
	if p == nil {
		return fmt.Errorf("%s was stopped while it was starting", s.spec.Name)
	}
	return p.Await(ctx, process.HTTPOK("http://"+s.HealthAddress+"/readyz"))
}

func (s *Service) take() *process.Process {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.process
	s.process = nil
	return p
}
