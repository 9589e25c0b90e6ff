package chaos

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/embedded"
	"refit.dev/deploy/test/stack/process"
	"refit.dev/shared/bus"
)

func (r *run) kill(ctx context.Context, fault Fault) error {
	if err := r.awaitLeaders(ctx, fault.Services...); err != nil {
		return err
	}
	for _, service := range fault.Services {
		r.cluster.Service(service).Kill()
	}
	var err error
	for _, service := range fault.Services {
		err = errors.Join(err, r.cluster.Service(service).Start(ctx))
	}
	return err
}

// freeze suspends a leader with SIGSTOP, and resumes it once a standby has taken the lease. Until the old leader
// notices the loss, it carries on with writes that it decided on before, and those must do no harm.
func (r *run) freeze(ctx context.Context, fault Fault) error {
	service := fault.Services[0]
	if err := r.awaitLeaders(ctx, service); err != nil {
		return err
	}
	frozen, err := r.suspend(service)
	if err != nil {
		return err
	}
	standby, err := r.startStandby(ctx, service)
	if standby != nil {
		defer standby.Kill()
	}
	if err := errors.Join(err, fault.waitOut(ctx), frozen.Signal(syscall.SIGCONT)); err != nil {
		return err
	}
	// The old leader exits when it sees that its lease is lost. The stack restarts it, as a kubelet would.
	err = user.Await(ctx, func(context.Context) error {
		if now := r.cluster.Service(service).PID(); now == frozen.Pid || now == 0 {
			return fmt.Errorf("%s has not started again after losing its lease", service)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return standby.Stop(ctx)
}

// freezeInjector suspends the only injector, so that the API server's calls to it hang and are answered late.
func (r *run) freezeInjector(ctx context.Context, fault Fault) error {
	frozen, err := r.suspend(bus.Injector)
	if err != nil {
		return err
	}
	return errors.Join(fault.waitOut(ctx), frozen.Signal(syscall.SIGCONT))
}

func (r *run) suspend(service bus.Service) (*os.Process, error) {
	pid := r.cluster.Service(service).PID()
	if pid == 0 {
		return nil, fmt.Errorf("%s is not running", service)
	}
	frozen, err := os.FindProcess(pid)
	if err != nil {
		return nil, err
	}
	return frozen, frozen.Signal(syscall.SIGSTOP)
}

// startStandby starts a second replica and waits for it to take the lease. The caller stops it, also after an error.
func (r *run) startStandby(ctx context.Context, service bus.Service) (*embedded.Service, error) {
	before, err := r.holder(ctx, service)
	if err != nil {
		return nil, err
	}
	standby, err := r.cluster.StartReplica(ctx, service)
	if err != nil {
		return standby, err
	}
	return standby, user.Await(ctx, func(ctx context.Context) error {
		now, err := r.holder(ctx, service)
		if now == before {
			return fmt.Errorf("%s still holds the lease", before)
		}
		return err
	})
}

func (r *run) holder(ctx context.Context, service bus.Service) (string, error) {
	var lease coordinationv1.Lease
	err := r.cluster.User.Get(ctx, client.ObjectKey{Namespace: embedded.Namespace, Name: "refit-" + string(service)},
		&lease)
	return ptr.Deref(lease.Spec.HolderIdentity, ""), err
}

func (r *run) awaitLeaders(ctx context.Context, services ...bus.Service) error {
	return user.Await(ctx, func(ctx context.Context) error {
		for _, service := range services {
			if err := r.leads(ctx, service); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *run) leads(ctx context.Context, service bus.Service) error {
	metrics, err := r.cluster.Metrics(ctx, service)
	if err == nil && !strings.Contains(metrics, `leader_election_master_status{name="refit-`+string(service)+`"} 1`) {
		return fmt.Errorf("%s does not lead", service)
	}
	return err
}

// restartAPIServer restarts the API server, and then any service that stayed down, as a kubelet would. A service that
// loses its lease is restarted at once, and exits again if the API server is still down. The stack counts that second
// exit as a crash, and does not restart the service.
func (r *run) restartAPIServer(ctx context.Context) error {
	select {
	case earlier := <-r.cluster.Crashed():
		return earlier
	default:
	}
	r.scenario.Observer.KillingAPIServer()
	err := r.cluster.RestartAPIServer(ctx)
	// On a very busy machine the API server can time out and exit while it starts, so try once more.
	if _, exited := errors.AsType[*process.ExitError](err); exited {
		select {
		case <-r.cluster.Crashed():
		case <-ctx.Done():
		}
		err = r.cluster.RestartAPIServer(ctx)
	}
	if err != nil {
		return err
	}
	err = user.Await(ctx, func(ctx context.Context) (err error) {
		for _, service := range bus.Services() {
			if r.cluster.Service(service).PID() == 0 {
				err = errors.Join(err, r.cluster.Service(service).Start(ctx))
			}
			err = errors.Join(err, r.leads(ctx, service))
		}
		return err
	})
	if err != nil {
		return err
	}
	select {
	case crash := <-r.cluster.Crashed():
		if exit, ok := errors.AsType[*process.ExitError](crash); !ok || r.cluster.Service(bus.Service(exit.Name)) == nil {
			return crash
		}
	default:
	}
	return nil
}
