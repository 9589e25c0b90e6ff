package rollout

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/trace"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/budget"
	"refit.dev/shared/bus"
	"refit.dev/shared/halt"
	"refit.dev/shared/service"
	"refit.dev/shared/telemetry"
)

// heartbeat is how often an open run's progress is sent when nothing changes.
const heartbeat = time.Second

// Driver carries out decisions for one kind of rollout.
type Driver struct {
	// Trim, if set, is what the cache does to a pod before it keeps it.
	Trim func(*corev1.Pod) *corev1.Pod

	kind      string
	namespace string
	client    client.Client
	live      client.Reader
	bus       *bus.Client
	announcer service.Announcer
	tracer    trace.Tracer
	clock     clock.Clock
	metrics   *metrics
	memories  memories
	judged    judged
}

// NewDriver makes the driver for a kind of rollout. Its controller must also watch the pods that the
// rollouts own, which are their preflights.
func NewDriver(ctx context.Context, rt *service.Runtime, kind string) (*Driver, error) {
	if err := rt.Manager.GetFieldIndexer().IndexField(ctx, &corev1.Pod{}, preflightOf, preflightOwner); err != nil {
		return nil, fmt.Errorf("indexing preflight pods: %w", err)
	}
	return &Driver{
		kind: kind, namespace: rt.Namespace, client: rt.Manager.GetClient(), live: rt.Manager.GetAPIReader(),
		bus: rt.Bus, announcer: rt.NewAnnouncer(), tracer: rt.Tracer,
		clock: rt.Clock, metrics: newMetrics(rt.Metrics, kind), memories: memories{byName: map[types.NamespacedName]*memory{}},
	}, nil
}

// Behind reports whether the cache has yet to show the driver's last write to object. A decision
// made on it could undo a verdict; the write's own watch event brings another pass.
func (d *Driver) Behind(object client.Object) bool {
	return older(object.GetResourceVersion(), d.memoryOf(object).version)
}

// CachedPods lists pods without copying them, so nothing may change them.
func CachedPods(ctx context.Context, cache client.Reader, options ...client.ListOption) ([]*corev1.Pod, error) {
	var list corev1.PodList
	if err := cache.List(ctx, &list, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	pods := make([]*corev1.Pod, len(list.Items))
	for i := range list.Items {
		pods[i] = &list.Items[i]
	}
	return pods, nil
}

// Overlay brings pods, as read from the cache, up to date with the driver's own writes. Without it
// the pods that were just taken down would look available, and more would be taken.
func (d *Driver) Overlay(object client.Object, pods []*corev1.Pod) { d.memoryOf(object).overlay(pods) }

// Forget drops what is held about a rollout that no longer exists.
func (d *Driver) Forget(name types.NamespacedName) {
	d.memories.forget(name)
	d.metrics.forget(name)
}

func (d *Driver) memoryOf(object client.Object) *memory {
	return d.memories.of(client.ObjectKeyFromObject(object))
}

// Outcome is what a pass came to.
type Outcome struct {
	Decision
	// RequeueAfter is when another pass is due even if nothing changes, or zero.
	RequeueAfter time.Duration
}

// Run makes one pass. record copies the decision into object's status, which is stored before any
// pod is touched.
func (d *Driver) Run(ctx context.Context, object client.Object, subject Subject, record func(Decision)) (Outcome, error) {
	mem := d.memoryOf(object)
	subject.Commands = refit.CommandsIn(object.GetAnnotations())
	halted, err := halt.Of(ctx, d.client, d.namespace, object)
	if err != nil {
		return Outcome{}, err
	}
	subject.Limits.Halt, subject.Limits.Paused = halted, subject.Limits.Paused || halted != ""
	world, err := d.gather(ctx, subject, mem)
	if err != nil {
		return Outcome{}, err
	}
	if err := d.confirm(ctx, subject, world, mem); err != nil {
		return Outcome{}, err
	}
	preflights, err := d.gatherPreflights(ctx, object, subject, &world)
	if err != nil {
		return Outcome{}, err
	}
	decision, err := Decide(subject, world)
	mem.readySince = decision.ReadySince
	mem.parsedPods.Sweep()
	mem.pace.passed(len(subject.Members), &decision)
	if err != nil {
		return Outcome{}, err
	}
	if err := d.audit(ctx, subject, decision.Status, mem); err != nil {
		return Outcome{}, err
	}
	root := d.startTrace(ctx, subject, &decision.Status)
	ctx = telemetry.Resume(ctx, decision.Status.TraceParent)
	if err := d.save(ctx, object, subject.Ref, subject.Status, decision.Status, func() { record(decision) }); err != nil {
		return Outcome{}, err
	}
	root.End()
	if subject.Status.StartedAt == nil && decision.Status.StartedAt != nil {
		mem.doubts.informed = true
	}
	if mem.wasRecreating = subject.Limits.Recreate; decision.InjectionChanged {
		mem.injectionChangedAt = d.clock.Now()
	}
	planned := d.tracePlan(ctx, subject.Status, decision, world, mem)
	d.metrics.count(subject.Ref, decision.Counts)

	d.announceDamage(ctx, object, subject.Ref, decision)
	err = errors.Join(d.act(planned, subject, decision, world, mem), d.remove(planned, subject, decision, mem), d.runPreflights(ctx, object, &decision, preflights))
	if r, ok := object.(*refit.InPlaceRollout); ok && decision.Progress != nil {
		decision.Progress.Target = r.Spec.TargetRef.Name
	}
	d.report(ctx, decision.Progress, mem)
	return Outcome{Decision: decision, RequeueAfter: d.nextPass(decision, mem)}, err
}

// Report stores a summary for a rollout that cannot be driven now. record copies the new status into
// object.
func (d *Driver) Report(ctx context.Context, object client.Object, before refit.RolloutStatus, summary Summary, record func(refit.RolloutStatus)) error {
	after := *before.DeepCopy()
	after.BlockedPods = nil
	summary.Write(&after, object.GetGeneration(), d.clock.Now())
	return d.save(ctx, object, d.Reference(object), before, after, func() { record(after) })
}

// SetFinalizer adds or removes the finalizer that keeps a rollout until its pods are in order.
func (d *Driver) SetFinalizer(ctx context.Context, object client.Object, wanted bool) error {
	if controllerutil.ContainsFinalizer(object, refit.ReleaseFinalizer) == wanted {
		return nil
	}
	original, ok := object.DeepCopyObject().(client.Object)
	if !ok {
		return errNotObject
	}
	if wanted {
		controllerutil.AddFinalizer(object, refit.ReleaseFinalizer)
	} else {
		controllerutil.RemoveFinalizer(object, refit.ReleaseFinalizer)
	}
	if err := d.client.Patch(ctx, object, client.MergeFromWithOptions(original, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("changing the finalizer: %w", err)
	}
	return nil
}

// Reference identifies object on the bus and in GateRuns.
func (d *Driver) Reference(object client.Object) refit.RolloutReference {
	return refit.RolloutReference{Kind: d.kind, Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID()}
}

func (d *Driver) gather(ctx context.Context, subject Subject, mem *memory) (World, error) {
	var budgets policyv1.PodDisruptionBudgetList
	if err := d.client.List(ctx, &budgets, client.InNamespace(subject.Ref.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return World{}, fmt.Errorf("listing PodDisruptionBudgets: %w", err)
	}
	world := World{Now: d.clock.Now(), BusUp: d.bus.Connected(), Budgets: budget.NewIndex(budgets.Items), ParsedPods: &mem.parsedPods, ReadySince: mem.readySince}
	world.Verdict, world.Refusals = mem.recall(world.Now)
	world.Judged, world.InjectionChangedAt, world.WasRecreating = d.judged.at(world.Now), mem.injectionChangedAt, mem.wasRecreating
	world.NamespaceLabels = func(name string) (labels.Set, bool) {
		var namespace corev1.Namespace
		err := d.client.Get(ctx, client.ObjectKey{Name: name}, &namespace, client.UnsafeDisableDeepCopy)
		return namespace.Labels, err == nil
	}
	var err error
	world.DesiredReplicas, err = d.askWorkloads(ctx, subject, mem, world.Now)
	return world, err
}

var errNotObject = errors.New("a copy of the rollout is not a Kubernetes object")

func (d *Driver) save(ctx context.Context, object client.Object, ref refit.RolloutReference, before, after refit.RolloutStatus, record func()) error {
	original, ok := object.DeepCopyObject().(client.Object)
	if !ok {
		return errNotObject
	}
	record()
	if !equality.Semantic.DeepEqual(original, object) {
		if err := d.client.Status().Patch(ctx, object, client.MergeFromWithOptions(original, client.MergeFromWithOptimisticLock{})); err != nil {
			return fmt.Errorf("writing status: %w", err)
		}
		d.memoryOf(object).version = object.GetResourceVersion()
	}
	d.metrics.phases.Set(client.ObjectKeyFromObject(object), after.Phase)
	for _, event := range milestones(before, after) {
		event.Rollout = ref
		d.announcer.Announce(ctx, object, event)
	}
	return nil
}

func (d *Driver) report(ctx context.Context, progress *bus.Progress, mem *memory) {
	if progress == nil || !d.bus.Connected() {
		return
	}
	changed := mem.reported == nil || !sameProgress(*mem.reported, *progress)
	if !changed && progress.SentAt.Sub(mem.reported.SentAt) < heartbeat {
		return
	}
	var err error
	// A heartbeat goes under the span of what it repeats, or heartbeats would be all there is to see in a long hold.
	if changed {
		var span trace.Span
		ctx, span = d.tracer.Start(ctx, "send progress", trace.WithSpanKind(trace.SpanKindProducer))
		defer func() { telemetry.End(span, err) }()
		mem.reportedIn = telemetry.TraceParent(ctx)
	} else {
		ctx = telemetry.Resume(ctx, mem.reportedIn)
	}
	if err = d.bus.SendProgress(ctx, *progress); err != nil {
		telemetry.Log(ctx).V(1).Info("Progress was not sent; the next heartbeat will", "cause", err.Error())
		return
	}
	mem.reported = progress
}

func sameProgress(a, b bus.Progress) bool {
	return a.Total == b.Total && a.Eligible == b.Eligible && a.Earlier == b.Earlier && a.Approved == b.Approved &&
		a.Health == b.Health && equality.Semantic.DeepEqual(a.Run, b.Run)
}

func (d *Driver) nextPass(decision Decision, mem *memory) time.Duration {
	now := d.clock.Now()
	var soonest time.Duration
	consider := func(wait time.Duration) {
		if wait = max(wait, time.Millisecond); soonest == 0 || wait < soonest {
			soonest = wait
		}
	}
	if decision.Progress != nil {
		consider(heartbeat)
	}
	if !decision.WakeAt.IsZero() {
		consider(decision.WakeAt.Sub(now))
	}
	_, refusals := mem.recall(now)
	for _, refusal := range refusals {
		consider(refusal.At.Add(refusalLifetime).Sub(now))
	}
	return soonest
}
