package controlplane

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/client-go/kubernetes"

	"refit.dev/deploy/test/stack/process"
	"refit.dev/deploy/test/toolchain"
)

// RestartAPIServer kills the API server, and returns once another is ready at its address. It must not
// be called during Stop.
func (c *ControlPlane) RestartAPIServer(ctx context.Context) error {
	client, err := kubernetes.NewForConfig(c.config)
	if err != nil {
		return fmt.Errorf("making a client: %w", err)
	}
	next, err := c.restart(toolchain.APIServer)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	err = next.Await(ctx, func(ctx context.Context) error {
		return client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
	if err != nil {
		return err
	}
	// Restart the scheduler and the controller manager too. In a real cluster they would lose their leases and
	// restart. Left running, they may back off for minutes.
	_, schedulerErr := c.restart(toolchain.Scheduler)
	_, managerErr := c.restart(toolchain.ControllerManager)
	return errors.Join(schedulerErr, managerErr)
}

func (c *ControlPlane) restart(program toolchain.Program) (*process.Process, error) {
	i := slices.IndexFunc(c.processes, func(p *process.Process) bool { return p.Name() == string(program) })
	next, err := c.processes[i].Restart()
	if err == nil {
		c.processes[i] = next
	}
	return next, err
}
