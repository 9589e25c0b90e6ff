package chaos

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// FaultKind is a way for things to go wrong.
type FaultKind string

// The kinds of fault.
const (
	Kill             FaultKind = "kill"
	Freeze           FaultKind = "freeze"
	StopNATS         FaultKind = "stop NATS"
	WipeNATS         FaultKind = "wipe NATS"
	FailOverNATS     FaultKind = "fail over NATS"
	DisturbMessages  FaultKind = "disturb messages"
	StopPrometheus   FaultKind = "stop Prometheus"
	Recreate         FaultKind = "recreate the rollout"
	RestartAPIServer FaultKind = "restart the API server"
	FreezeInjector   FaultKind = "freeze the injector"
	Partition        FaultKind = "partition from the API server"
	LoseNode         FaultKind = "lose a node"
	EditAgain        FaultKind = "edit again"
	RecreateWorkload FaultKind = "recreate the workload"
	RecreateGate     FaultKind = "recreate the Gate"
)

// lostNode has pods of every workload, and is not the node that is drained.
const lostNode = "simulated-2"

// inject causes a fault, and returns once the broken part is running again. Two faults last until the end of the test
// run instead: disturbed messages, and the NATS server that a failover has stopped.
func (r *run) inject(ctx context.Context, fault Fault) error {
	switch nats := r.cluster.NATS(); fault.Kind {
	case Kill:
		return r.kill(ctx, fault)
	case Freeze:
		return r.freeze(ctx, fault)
	case StopNATS:
		nats.Stop()
		return errors.Join(fault.waitOut(ctx), nats.Start(ctx))
	case WipeNATS:
		return nats.Wipe(ctx)
	case FailOverNATS:
		if len(fault.Services) == 0 {
			return nats.FailOver(ctx, "")
		}
		return nats.FailOver(ctx, string(fault.Services[0]))
	case DisturbMessages:
		r.proxy.Disturb(r.Seed)
		return nil
	case StopPrometheus:
		return errors.Join(r.cluster.Prometheus().Stop(ctx), fault.waitOut(ctx), r.cluster.Prometheus().Start(ctx))
	case Recreate:
		return r.scenario.Recreate(ctx)
	case RestartAPIServer:
		return r.restartAPIServer(ctx)
	case FreezeInjector:
		return r.freezeInjector(ctx, fault)
	case Partition:
		return r.partition(ctx, fault)
	case LoseNode:
		nodes := r.cluster.Nodes()
		r.scenario.NoteLostNode()
		return errors.Join(nodes.SetReady(ctx, lostNode, false), fault.waitOut(ctx), nodes.SetReady(ctx, lostNode, true))
	case EditAgain:
		return r.scenario.EditAgain(ctx)
	case RecreateWorkload:
		return r.scenario.RecreateWorkload(ctx, fault.waitOut)
	case RecreateGate:
		return r.scenario.RecreateGate(ctx, fault.waitOut)
	default:
		return fmt.Errorf("there is no fault %q", fault.Kind)
	}
}

// waitOut sleeps for the length of an outage. The delay is the fault itself, so there is no condition to wait on.
func (f Fault) waitOut(ctx context.Context) error { return pause(ctx, f.Lasts) }

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}
