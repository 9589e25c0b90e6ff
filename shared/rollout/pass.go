package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/budget"
	"refit.dev/shared/steering"
	"refit.dev/shared/telemetry"
)

// Outcome is what a pass came to.
type Outcome struct {
	Decision
	// RequeueAfter is when another pass is due even if nothing changes, or zero.
	RequeueAfter time.Duration
}

// pass is one run of the Driver over one rollout.
type pass struct {
	*Driver
	object  client.Object
	memory  *memory
	subject Subject
	world   World
	// preflightPods are the rollout's, as the cache has them.
	preflightPods []corev1.Pod
}

// Run makes one pass: it gathers, decides, stores status, and only then acts. record copies the decision into
// object's status.
func (d *Driver) Run(
	ctx context.Context,
	object client.Object,
	subject Subject,
	record func(Decision),
) (Outcome, error) {
	p := &pass{Driver: d, object: object, memory: d.memories.of(client.ObjectKeyFromObject(object)), subject: subject}
	if err := p.gather(ctx); err != nil {
		return Outcome{}, err
	}
	decision, err := p.decide(ctx)
	if err != nil {
		return Outcome{}, err
	}

	root := d.startTrace(ctx, p.subject, &decision.Status)
	ctx = telemetry.Resume(ctx, decision.Status.TraceParent)
	if err := d.storeStatus(ctx, object, subject.Status, decision.Status, func() { record(decision) }); err != nil {
		return Outcome{}, err
	}
	root.End()
	p.rememberStored(decision)
	planned := p.tracePlan(ctx, decision)
	d.metrics.count(subject.Ref, decision.Counts)
	p.announceDamage(ctx, decision)

	writeErr := p.writePods(planned, decision)
	removeErr := p.removePods(planned, decision)
	recheckAt, preflightErr := p.keepPreflights(ctx, decision)
	p.sendProgress(ctx, decision.Progress)
	outcome := Outcome{Decision: decision, RequeueAfter: p.nextPass(decision, recheckAt)}
	return outcome, errors.Join(writeErr, removeErr, preflightErr)
}

// gather completes the subject, and fills in the world.
func (p *pass) gather(ctx context.Context) error {
	halted, err := steering.PauseMessage(ctx, p.client, p.namespace, p.object)
	if err != nil {
		return err
	}
	p.subject.Commands = steering.CommandsIn(p.object.GetAnnotations())
	p.subject.Limits.Halt = halted
	p.subject.Limits.Paused = p.subject.Limits.Paused || halted != ""

	var budgets policyv1.PodDisruptionBudgetList
	err = p.client.List(ctx, &budgets, client.InNamespace(p.subject.Ref.Namespace), client.UnsafeDisableDeepCopy)
	if err != nil {
		return fmt.Errorf("listing PodDisruptionBudgets: %w", err)
	}
	now := p.clock.Now()
	p.world = World{
		Now:                now,
		Verdict:            p.memory.latestVerdict(),
		BusUp:              p.bus.Connected(),
		Budgets:            budget.NewIndex(budgets.Items),
		Refusals:           p.memory.recentRefusals(now),
		InjectionChangedAt: p.memory.injectionChangedAt,
		WasRecreating:      p.memory.wasRecreating,
		ReadySince:         p.memory.readySince,
		Platform:           func(node string) string { return p.platformOf(ctx, node) },
		NamespaceLabels:    func(name string) (labels.Set, bool) { return p.namespaceLabels(ctx, name) },
		Judged:             p.judged.at(now),
		Namespace:          p.namespace,
		ParsedPods:         &p.memory.parsedPods,
	}
	if p.world.DesiredReplicas, err = p.readDesiredReplicas(ctx); err != nil {
		return err
	}
	if err := p.checkReservedPods(ctx); err != nil {
		return err
	}
	return p.gatherPreflights(ctx)
}

func (d *Driver) namespaceLabels(ctx context.Context, name string) (labels.Set, bool) {
	var namespace corev1.Namespace
	err := d.client.Get(ctx, client.ObjectKey{Name: name}, &namespace, client.UnsafeDisableDeepCopy)
	return namespace.Labels, err == nil
}

func (p *pass) decide(ctx context.Context) (Decision, error) {
	decision, err := Decide(p.subject, p.world)
	p.memory.readySince = decision.ReadySince
	p.memory.parsedPods.Sweep()
	p.memory.pace.passed(len(p.subject.Members), &decision)
	if err != nil {
		return Decision{}, err
	}
	return decision, p.checkAllPods(ctx, decision.Status)
}

// rememberStored notes what follows from a decision's status having been stored.
func (p *pass) rememberStored(decision Decision) {
	if decision.Status.StartedAt == nil {
		clear(p.memory.lostWrites)
	} else if p.subject.Status.StartedAt == nil {
		p.memory.takeover = takeover{done: true}
	}
	p.memory.wasRecreating = p.subject.Limits.Recreate
	if decision.InjectionChanged {
		p.memory.injectionChangedAt = p.clock.Now()
	}
}

// nextPass returns how soon a pass is due even if nothing changes, or zero.
func (p *pass) nextPass(decision Decision, recheckPreflightsAt time.Time) time.Duration {
	now := p.clock.Now()
	due := []time.Time{decision.WakeAt, recheckPreflightsAt}
	if decision.Progress != nil {
		due = append(due, now.Add(heartbeat))
	}
	for _, refusal := range p.memory.recentRefusals(now) {
		due = append(due, refusal.At.Add(refusalLifetime))
	}
	due = slices.DeleteFunc(due, time.Time.IsZero)
	if len(due) == 0 {
		return 0
	}
	// A time that has gone by during this pass must not read as no pass at all.
	return max(time.Millisecond, slices.MinFunc(due, time.Time.Compare).Sub(now))
}
