// Package embedded runs all of Refit on one machine, with no root and no containers: a real control plane, NATS, and
// the four services as separate processes under the RBAC that the chart ships. Only the nodes are simulated.
//
// Begin at Start in start.go, and at options.go. service.go stops, kills and restarts a service.
package embedded

import (
	"context"
	"errors"
	"os"
	"sync"

	"refit.dev/deploy/test/stack/access"
	"refit.dev/deploy/test/stack/controlplane"
	"refit.dev/deploy/test/stack/natsserver"
	"refit.dev/deploy/test/stack/ports"
	"refit.dev/deploy/test/stack/simnode"
	"refit.dev/deploy/test/stack/usageserver"
	"refit.dev/shared/bus"
)

// Namespace is the one that Refit is installed in.
const Namespace = "refit-system"

// Stack is a running stack.
type Stack struct {
	options  Options
	dir      string
	ports    ports.Pool
	plane    *controlplane.ControlPlane
	nodes    *simnode.Nodes
	nodeLog  *os.File
	usage    *usageserver.Server
	nats     *natsserver.Server
	services map[bus.Service]*Service
	crashes  chan error

	monitoring monitoring

	stopOnce sync.Once
	stopErr  error
}

// Access returns an administrator's access to the cluster, and the operator's to NATS.
func (s *Stack) Access() access.Cluster {
	cluster := s.plane.Access()
	cluster.NATSURL = s.nats.URL()
	cluster.NATSOptions = access.NATSUser(bus.Operator, s.nats.Password(bus.Operator))
	return cluster
}

// Service returns one of bus.Services, or nil if the chart's values turn it off.
func (s *Stack) Service(name bus.Service) *Service { return s.services[name] }

// NATS returns the bus's server, which can be stopped, started, wiped and connected to.
func (s *Stack) NATS() *natsserver.Server { return s.nats }

// LogDir holds a log for each component.
func (s *Stack) LogDir() string { return s.options.LogDir }

// Crashed delivers an error for each process that exits without being stopped. The error has the end of its log.
func (s *Stack) Crashed() <-chan error { return s.crashes }

func (s *Stack) reportCrash(err error) {
	select {
	case s.crashes <- err:
	default: // The first is the cause of any that follow.
	}
}

// Stop ends every process and removes the stack's files, whatever goes wrong. The error names the
// services that did not stop cleanly. It may be called again.
func (s *Stack) Stop() error {
	s.stopOnce.Do(func() {
		err := s.stopServices()
		s.monitoring.stop()
		if s.nats != nil {
			s.nats.Stop()
		}
		if s.usage != nil {
			s.usage.Stop()
		}
		if s.nodes != nil {
			s.nodes.Stop()
		}
		if s.nodeLog != nil {
			_ = s.nodeLog.Close()
		}
		if s.plane != nil {
			s.plane.Stop()
		}
		s.ports.Release()
		s.stopErr = errors.Join(err, os.RemoveAll(s.dir))
	})
	return s.stopErr
}

func (s *Stack) stopServices() error {
	failures := make([]error, len(bus.Services()))
	var stopping sync.WaitGroup
	for i, name := range bus.Services() {
		if service := s.services[name]; service != nil {
			stopping.Go(func() { failures[i] = service.Stop(context.Background()) })
		}
	}
	stopping.Wait()
	return errors.Join(failures...)
}
