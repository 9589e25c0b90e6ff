// Package controller runs Canaries: it gathers what the cluster holds, has package release decide, and acts on that.
package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"
	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrl "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/services/canary-analyzer/internal/background"
	"refit.dev/services/canary-analyzer/internal/canary/autoscaler"
	"refit.dev/services/canary-analyzer/internal/canary/configs"
	"refit.dev/services/canary-analyzer/internal/canary/limits"
	"refit.dev/services/canary-analyzer/internal/canary/podwatch"
	"refit.dev/services/canary-analyzer/internal/canary/stages"
	"refit.dev/services/canary-analyzer/internal/canary/webhooks"
	"refit.dev/services/canary-analyzer/internal/canary/workloads"
	"refit.dev/services/canary-analyzer/internal/notify"
	"refit.dev/services/canary-analyzer/internal/reference"
	"refit.dev/services/canary-analyzer/internal/router"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/bus"
	"refit.dev/shared/consistency"
	"refit.dev/shared/revision"
	"refit.dev/shared/service"
	"refit.dev/shared/telemetry"
)

// recheck is how often a missing definition or a refused route is tried again. No watch tells when that would work.
const recheck = 10 * time.Second

type controller struct {
	*Options
	// namespace is Refit's own.
	namespace string
	client    client.Client
	cache     cache.Cache
	live      client.Reader
	clock     clock.Clock
	tracer    trace.Tracer
	bus       *bus.Client
	announcer service.Announcer
	gates     chan<- bus.Progress
	metrics   *metrics
	tracker   *configs.Tracker
	checker   limits.Checker
	caller    webhooks.Caller
	calls     background.Jobs[stages.Answer]
	outbox    notify.Outbox
	pods      podwatch.Watches
	writes    *consistency.Tracker

	mu      sync.Mutex
	running ctrl.Controller
	watched map[schema.GroupVersionKind]bool
}

// pass is one look at one Canary.
type pass struct {
	*controller
	canary   *flagger.Canary
	key      types.NamespacedName
	writer   *fenced
	snapshot stages.Snapshot
	decision stages.Decision

	provider string
	router   router.Router
	// liveRouter reads from the API server. A cache that has yet to show the last weight would pass off the one
	// before as applied, and waiting for the cache to show it would keep an abort from taking traffic back.
	liveRouter router.Router
	// unroutable says what the router cannot express of the spec, if anything.
	unroutable error
	arms       workloads.Arms
	scalers    autoscaler.Scalers
	copies     configs.Copies
	history    *revision.History
	// candidates and stable are the pods of the two arms, where the run needs them.
	candidates, stable []*corev1.Pod
}

func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	p := &pass{controller: c, canary: &flagger.Canary{}, key: request.NamespacedName}
	c.metrics.count(request.Namespace, len(c.list(ctx, request.Namespace)))
	if err := c.cache.Get(ctx, p.key, p.canary); apierrors.IsNotFound(err) {
		c.calls.Forget(p.key)
		c.outbox.Forget(p.key)
		c.writes.Forget(p.key)
		c.metrics.forget(p.key)
		_, err := c.pods.Pods(ctx, p.key)
		return reconcile.Result{}, err
	} else if err != nil {
		return reconcile.Result{}, err
	}
	p.writer = &fenced{Client: c.client, live: c.live, canary: p.canary}
	p.snapshot = stages.Snapshot{Canary: p.canary, Now: c.clock.Now()}
	p.decision = stages.Decision{Status: *p.canary.Status.DeepCopy(), Plan: stages.Plan{Frozen: true}}
	if run := p.canary.Status.Run; run != nil {
		ctx = telemetry.Resume(ctx, run.TraceParent)
	}

	err := p.drive(ctx)
	unusable, isUnusable := errors.AsType[reference.Unusable](err)
	switch {
	case p.decision.Plan.Finish && err == nil:
		return reconcile.Result{}, p.finish(ctx)
	case isUnusable && p.canary.DeletionTimestamp != nil && p.arms == nil:
		// The traffic of a Canary that cannot be served cannot be handed back, so its primary has to stay.
		p.decision.Plan.Keep = p.canary.Spec.RevertOnDeletion
		return reconcile.Result{}, p.finish(ctx)
	case errors.Is(err, configs.ErrChanged), errors.Is(err, consistency.ErrUnseen):
		return reconcile.Result{RequeueAfter: time.Second}, nil
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), errors.Is(err, context.Canceled):
		return reconcile.Result{}, err
	case isUnusable:
		p.decision.Waiting, p.decision.Stalled, err = stages.Problem(unusable), true, nil
		if slices.Contains(
			[]string{kindNotInstalled, foreignDefinition, "RouterNotInstalled", "RouteRefused"},
			unusable.Reason,
		) {
			p.wakeIn(recheck)
		}
	case err != nil:
		p.decision.Waiting = stages.Problem{Reason: "Retrying", Message: "Still trying: " + err.Error() + "."}
	}
	var again time.Duration
	p.decision.Status.Notices, again = c.outbox.Deliver(ctx, p.letter(), p.decision.Status.Notices, p.snapshot.Now)
	if again > 0 {
		p.wakeIn(again)
	}
	if err = errors.Join(err, p.save(ctx)); err != nil || p.decision.WakeAt.IsZero() {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: max(time.Millisecond, p.decision.WakeAt.Sub(c.clock.Now()))}, nil
}

func (p *pass) wakeIn(wait time.Duration) {
	if at := p.snapshot.Now.Add(wait); p.decision.WakeAt.IsZero() || at.Before(p.decision.WakeAt) {
		p.decision.WakeAt = at
	}
}

// drive gathers, decides, stores the decision, and only then acts on it.
func (p *pass) drive(ctx context.Context) error {
	if err := p.gather(ctx); err != nil {
		return err
	}
	decision := stages.Decide(p.snapshot)
	// The answer to a call is looked for by that call, so it takes a decision to know which.
	if call := decision.Plan.Call; call != nil {
		if answer, done := p.answer(ctx, decision, *call); done {
			p.snapshot.Answer = &answer
			decision = stages.Decide(p.snapshot)
		}
	} else {
		p.calls.Forget(p.key)
	}
	if advances(p.canary.Status.Run, decision.Status.Run) {
		if err := p.arms.Confirm(ctx, p.live); err != nil {
			return err
		}
	}
	p.decision = decision
	if ctx = p.trace(ctx); p.moved() || len(decision.Events) > 0 {
		p.postNotices()
		if err := p.save(ctx); err != nil {
			// What was not stored must not be acted on, nor stored by a later write of this pass.
			p.decision = stages.Decision{Status: *p.canary.Status.DeepCopy(), Plan: stages.Plan{Frozen: true}}
			return err
		}
		p.announce(ctx)
	}
	p.report(ctx)
	return p.act(ctx)
}

// advances reports whether a decision ends a stage. Taking traffic back does not count, since it waits for nothing.
func advances(before, after *flagger.Run) bool {
	return before != nil && after != nil && (after.Stage != before.Stage || after.Name != before.Name) &&
		after.Stage != flagger.StageReturning
}

// moved reports whether the decision changes more than the conditions.
func (p *pass) moved() bool { return !equality.Semantic.DeepEqual(p.decision.Status, p.canary.Status) }

func (p *pass) save(ctx context.Context) error {
	next := p.canary.DeepCopy()
	next.Status = p.decision.Conclude(p.snapshot.Live, p.canary.Generation, p.snapshot.Now)
	p.metrics.show(p.key, next)
	if equality.Semantic.DeepEqual(next.Status, p.canary.Status) {
		return nil
	}
	next.Status.LastTransitionTime = new(metav1.NewTime(p.snapshot.Now))
	if p.canary.Status.Run == nil && next.Status.Run != nil {
		// Under Flagger's own definition the API server drops the run, and each pass would begin it anew.
		if tried, err := p.writeStatus(ctx, next.Status, client.DryRunAll); err != nil {
			return err
		} else if tried.Status.Run == nil {
			p.decision = stages.Decision{Status: *p.canary.Status.DeepCopy(), Plan: stages.Plan{Frozen: true}}
			return reference.Unusable{
				Reason:  foreignDefinition,
				Message: "The cluster's Canary CRD has no status.run. Replace it with Refit's, which keeps the Canaries.",
			}
		}
	}
	next, err := p.writeStatus(ctx, next.Status)
	if err != nil {
		return err
	}
	p.metrics.ended(p.canary, next, p.snapshot.Settings.Strategy)
	*p.canary, p.decision.Status, p.writer.confirmed = *next, *next.Status.DeepCopy(), true
	return nil
}

const foreignDefinition = "ForeignDefinition"

// writeStatus sends all of it, since a merge patch would leave out counters that start at zero.
func (p *pass) writeStatus(
	ctx context.Context,
	status flagger.CanaryStatus,
	options ...client.SubResourcePatchOption,
) (*flagger.Canary, error) {
	stored := &flagger.Canary{ObjectMeta: metav1.ObjectMeta{Namespace: p.key.Namespace, Name: p.key.Name}}
	patch, err := json.Marshal([]jsonpatch.Operation{
		{
			Operation: "replace",
			Path:      "/metadata/resourceVersion",
			Value:     p.canary.ResourceVersion,
		},
		{Operation: "add", Path: "/status", Value: status},
	})
	if err == nil {
		err = p.client.Status().Patch(ctx, stored, client.RawPatch(types.JSONPatchType, patch), options...)
	}
	if err != nil {
		return nil, fmt.Errorf("writing status: %w", err)
	}
	return stored, nil
}
