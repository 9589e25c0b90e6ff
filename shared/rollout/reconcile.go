package rollout

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/audit"
	"refit.dev/shared/steering"
	"refit.dev/shared/telemetry"
)

// Outcome is the result of one reconcile.
type Outcome struct {
	Decision
	// RequeueAfter is when another reconcile is due even if nothing changes, or zero.
	RequeueAfter time.Duration
}

// reconciliation is the state of one reconcile of one rollout.
type reconciliation struct {
	*Driver
	object  client.Object
	memory  *memory
	input   Input
	cluster Cluster
	// preflightPods are the rollout's, as the cache has them.
	preflightPods []corev1.Pod
	// countsBudgets is set if Refit itself has counted the pods of one of the rollout's PodDisruptionBudgets.
	countsBudgets bool
}

// Run reconciles one rollout: it gathers, decides, stores the status, and only then writes to pods. In that order, a
// crash cannot leave a changed pod that the status does not account for. record copies the decision into object's
// status.
func (d *Driver) Run(
	ctx context.Context,
	object client.Object,
	input Input,
	record func(Decision),
) (Outcome, error) {
	r := &reconciliation{
		Driver: d,
		object: object,
		memory: d.memories.of(client.ObjectKeyFromObject(object)),
		input:  input,
	}
	if err := r.gather(ctx); err != nil {
		return Outcome{}, err
	}
	decision, err := r.decide(ctx)
	if err != nil {
		return Outcome{}, err
	}

	root := d.startTrace(ctx, r.input, &decision.Status)
	ctx = telemetry.Resume(ctx, decision.Status.TraceParent)
	if err := d.storeStatus(ctx, object, input.Status, decision.Status, func() { record(decision) }); err != nil {
		return Outcome{}, err
	}
	root.End()
	r.rememberStored(decision)
	planned := r.tracePlan(ctx, decision)
	d.metrics.count(input.Ref, decision.Counts)
	r.announceUnreadable(ctx, decision)

	writeErr := r.writePods(planned, decision)
	removeErr := errors.Join(r.removePods(planned, decision), r.reattachPods(planned, decision))
	recheckAt, preflightErr := r.keepPreflights(ctx, decision)
	r.sendProgress(ctx, decision.Progress)
	outcome := Outcome{Decision: decision, RequeueAfter: r.requeueAfter(decision, recheckAt)}
	return outcome, errors.Join(writeErr, removeErr, preflightErr)
}

// gather adds the user's commands to the input, and fills in the Cluster.
func (r *reconciliation) gather(ctx context.Context) error {
	pauseMessage, err := steering.PauseMessage(ctx, r.client, r.namespace, r.object)
	if err != nil {
		return err
	}
	r.input.Commands = steering.CommandsIn(r.object.GetAnnotations())
	r.input.Audit = slices.Concat(r.input.Audit, audit.Read(r.object.GetAnnotations()))
	r.input.Limits.PauseMessage = pauseMessage
	r.input.Limits.Paused = r.input.Limits.Paused || pauseMessage != ""

	now := r.clock.Now()
	budgets, err := r.readBudgets(ctx, now)
	if err != nil {
		return err
	}
	r.cluster = Cluster{
		Now:                now,
		Verdict:            r.memory.latestVerdict(),
		BusUp:              r.bus.Connected(),
		Budgets:            budgets,
		Refusals:           r.memory.recentRefusals(now),
		InjectionChangedAt: r.memory.injectionChangedAt,
		WasRecreating:      r.memory.wasRecreating,
		ReadySince:         r.memory.readySince,
		Platform:           func(node string) string { return r.platformOf(ctx, node) },
		Deployment:         r.deploymentReader(ctx, now),
		NamespaceLabels:    func(name string) (labels.Set, bool) { return r.namespaceLabels(ctx, name) },
		WorkloadsInRun:     r.inRun.at(now),
		Namespace:          r.namespace,
		ParsedPods:         &r.memory.parsedPods,
	}
	r.cluster.DesiredReplicas, err = r.readDesiredReplicas(ctx)
	if err != nil {
		return err
	}
	if r.cluster.GateWaits, err = r.readGateWaits(ctx); err != nil {
		return err
	}
	return r.gatherPreflights(ctx)
}

func (d *Driver) namespaceLabels(ctx context.Context, name string) (labels.Set, bool) {
	var namespace corev1.Namespace
	err := d.client.Get(ctx, client.ObjectKey{Name: name}, &namespace, client.UnsafeDisableDeepCopy)
	return namespace.Labels, err == nil
}

func (r *reconciliation) decide(ctx context.Context) (Decision, error) {
	decision, err := Decide(&r.memory.workingSet, r.input, r.cluster)
	if r.input.Selection == nil {
		r.memory.parsedPods.Sweep()
	}
	if err != nil {
		return Decision{}, err
	}
	r.memory.readySince = decision.ReadySince
	r.memory.pace.reconciled(len(r.input.Pods), &decision)
	return decision, r.checkAllPods(ctx, decision)
}

// rememberStored notes what follows from a decision's status having been stored.
func (r *reconciliation) rememberStored(decision Decision) {
	if decision.Status.StartedAt == nil {
		clear(r.memory.lostWrites)
	} else if r.input.Status.StartedAt == nil {
		r.memory.knowsAllWrites = true
	}
	r.memory.wasRecreating = r.input.Limits.Recreate
	if decision.InjectionChanged {
		r.memory.injectionChangedAt = r.clock.Now()
	}
}

// requeueAfter returns how soon a reconcile is due even if nothing changes, or zero.
func (r *reconciliation) requeueAfter(decision Decision, recheckPreflightsAt time.Time) time.Duration {
	now := r.clock.Now()
	due := []time.Time{decision.WakeAt, recheckPreflightsAt, r.memory.deploymentsExpireAt(), r.memory.countsDueAt}
	if decision.Progress != nil {
		due = append(due, now.Add(heartbeat))
	}
	if r.countsBudgets && len(decision.Status.BlockedPods) > 0 {
		due = append(due, now.Add(recountInterval))
	}
	for _, refusal := range r.memory.recentRefusals(now) {
		due = append(due, refusal.At.Add(refusalLifetime))
	}
	due = slices.DeleteFunc(due, time.Time.IsZero)
	if len(due) == 0 {
		return 0
	}
	// A time that has gone by during this reconcile must not give zero, which would mean no requeue.
	return max(time.Millisecond, slices.MinFunc(due, time.Time.Compare).Sub(now))
}
