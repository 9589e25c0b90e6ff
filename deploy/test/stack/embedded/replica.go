package embedded

import (
	"context"
	"errors"
	"slices"

	"refit.dev/shared/bus"
)

// StartReplica starts a second process of a service other than the injector, with more flags. The caller stops it.
func (s *Stack) StartReplica(ctx context.Context, name bus.Service, flags ...string) (*Service, error) {
	metrics, metricsErr := s.ports.Reserve(ctx)
	health, healthErr := s.ports.Reserve(ctx)
	if err := errors.Join(metricsErr, healthErr); err != nil {
		return nil, err
	}
	first := s.Service(name)
	replica := &Service{
		MetricsAddress: metrics.String(), HealthAddress: health.String(), Kubeconfig: first.Kubeconfig, spec: first.spec,
		LogPath: s.logPath(string(name) + "-replica"),
	}
	replica.spec.Args = slices.Concat(
		first.spec.Args,
		[]string{"--metrics-address=" + metrics.String(), "--health-address=" + health.String()},
		flags,
	)
	replica.spec.Log, replica.spec.OnCrash = replica.LogPath, s.reportCrash
	return replica, replica.Start(ctx)
}
