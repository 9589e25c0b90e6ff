// Package controller runs Canaries. Each reconcile has four parts:
//
//  1. gather.go reads the cluster into a stages.Snapshot.
//  2. Package stages decides the next status and a plan.
//  3. status.go stores the status, and events.go tells people what changed.
//  4. apply.go carries out the plan.
//
// The status is stored before the plan is carried out, so a process that dies in between is followed by one that
// carries out the same plan. Start reading at Reconcile.
package controller

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrl "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/services/canary-analyzer/internal/background"
	"refit.dev/services/canary-analyzer/internal/canary/analysis"
	"refit.dev/services/canary-analyzer/internal/canary/autoscaler"
	"refit.dev/services/canary-analyzer/internal/canary/configs"
	"refit.dev/services/canary-analyzer/internal/canary/managerremoval"
	"refit.dev/services/canary-analyzer/internal/canary/selecting"
	"refit.dev/services/canary-analyzer/internal/canary/services"
	"refit.dev/services/canary-analyzer/internal/canary/stages"
	"refit.dev/services/canary-analyzer/internal/canary/target"
	"refit.dev/services/canary-analyzer/internal/gate"
	"refit.dev/services/canary-analyzer/internal/notify"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
	"refit.dev/shared/consistency"
	"refit.dev/shared/revision"
	"refit.dev/shared/router"
	"refit.dev/shared/service"
	"refit.dev/shared/telemetry"
)

// recheckEvery is how often a missing CRD or a refused route is tried again. No watch says when that would work.
const recheckEvery = 10 * time.Second

// The reasons for which this package stalls a Canary, where other code has to recognise them.
const (
	reasonTargetTaken       = "TargetTaken"
	reasonKindNotInstalled  = "KindNotInstalled"
	reasonForeignDefinition = "ForeignDefinition"
)

// controller has what all Canaries share.
type controller struct {
	options        *Options
	refitNamespace string
	scope          service.Scope

	client client.Client
	cache  cache.Cache
	// live reads from the API server, and not from the cache.
	live   client.Reader
	writes *consistency.Tracker

	clock     clock.Clock
	tracer    trace.Tracer
	announcer service.Announcer
	metrics   *metrics

	judge    gate.Judge
	configs  *configs.Tracker
	analysis analysis.Runner
	calls    background.Jobs[stages.Answer]
	alerts   notify.Outbox
	pods     podWatches
	kinds    optionalKinds

	// watchMu guards watched, the kinds that running has been told to watch.
	watchMu sync.Mutex
	watched map[schema.GroupVersionKind]bool
	running ctrl.Controller
	// managerRemoval watches the same kinds.
	managerRemoval *managerremoval.Controller
}

// reconciliation is one reconcile of one Canary.
type reconciliation struct {
	*controller
	key    types.NamespacedName
	canary *flagger.Canary
	writer *freshWriter

	snapshot stages.Snapshot
	decision stages.Decision

	// gather sets the rest. If it fails part of the way, the later ones are nil.

	router router.Router
	// liveRouter reads the route from the API server. A stale cache could show an earlier weight as applied, and
	// waiting for the cache would delay an abort.
	liveRouter router.Router
	// unsupportedRoute is the part of the spec that the router cannot express, if there is one.
	unsupportedRoute error

	copies      configs.Copies
	autoscalers autoscaler.Set
	services    services.Keeper
	workloads   target.Pair
	history     *revision.History
	// findings is what has to follow the primary among selectingObjects. It is nil if the target has no pods of Refit's.
	findings         *selecting.Findings
	selectingObjects []unstructured.Unstructured
	serviceChoices   target.ServiceChoices
	// canaryPods and primaryPods are read only where the run needs them.
	canaryPods, primaryPods []*corev1.Pod
	// podsRead is set if this reconcile has listed them.
	podsRead bool
}

func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	canary := &flagger.Canary{}
	err := c.cache.Get(ctx, request.NamespacedName, canary)
	if apierrors.IsNotFound(err) {
		c.forget(request.NamespacedName)
		return reconcile.Result{}, nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	c.metrics.count(request.NamespacedName)

	r := &reconciliation{
		controller: c,
		key:        request.NamespacedName,
		canary:     canary,
		writer:     &freshWriter{Client: c.client, live: c.live, canary: canary},
		snapshot:   stages.Snapshot{Canary: canary, Now: c.clock.Now()},
	}
	r.discardDecision()
	if run := canary.Status.Run; run != nil {
		ctx = telemetry.Resume(ctx, run.TraceParent)
	}
	return r.finish(ctx, r.run(ctx))
}

// forget drops what is kept in memory for a Canary that is gone.
func (c *controller) forget(key types.NamespacedName) {
	c.calls.Forget(key)
	c.alerts.Forget(key)
	c.writes.Forget(key)
	c.metrics.forget(key)
	c.pods.forget(key)
}

// discardDecision makes the decision one that keeps the stored status and changes nothing.
func (r *reconciliation) discardDecision() {
	r.decision = stages.Decision{Status: *r.canary.Status.DeepCopy(), Plan: stages.Plan{Action: stages.DoNothing}}
}

// run gathers, decides, stores the decision, and then carries it out.
func (r *reconciliation) run(ctx context.Context) error {
	if err := r.gather(ctx); err != nil {
		return err
	}
	decision := r.decide(ctx)
	// The first decision about a deletion has to see a template that was applied just before it.
	justDeleted := decision.Status.Phase == flagger.Terminating && r.canary.Status.Phase != flagger.Terminating
	if justDeleted || needsFreshWorkloads(r.canary.Status.Run, decision.Status.Run) {
		if err := r.workloads.CheckFresh(ctx, r.live); err != nil {
			return err
		}
	}
	if err := r.copyConfigs(ctx, decision.Status); err != nil {
		return err
	}
	r.decision = decision
	// No watch covers all that keeps a Canary from taking over.
	if r.snapshot.TakeoverProblem.Reason != "" {
		r.requeueIn(recheckEvery)
	}

	ctx = r.trace(ctx)
	changed := !equality.Semantic.DeepEqual(decision.Status, r.canary.Status)
	if changed || len(decision.Events) > 0 {
		r.queueAlerts()
		if err := r.saveStatus(ctx); err != nil {
			// A decision that was not stored must not be carried out, nor be stored by finish.
			r.discardDecision()
			return err
		}
		r.announce(ctx)
	}
	r.submitToGate(ctx)
	return r.apply(ctx)
}

// decide may call stages.Decide twice. Only a decision says which call the run is waiting for. If that call has
// finished, the decision is made again with its answer.
func (r *reconciliation) decide(ctx context.Context) stages.Decision {
	decision := stages.Decide(r.snapshot)
	call := decision.Plan.Call
	if call == nil {
		r.calls.Forget(r.key)
		return decision
	}
	// A call is made only for a stage that has been stored. Otherwise a reconcile whose status write is about to
	// conflict would call webhooks for a stage that never happens.
	if !sameStage(r.canary.Status.Run, decision.Status.Run) {
		return decision
	}
	answer, done := r.awaitCall(ctx, *call)
	if !done {
		return decision
	}
	r.snapshot.Answer = &answer
	return stages.Decide(r.snapshot)
}

// awaitCall runs a call in the background, so that a slow webhook delays only its own Canary.
func (r *reconciliation) awaitCall(ctx context.Context, call stages.Call) (stages.Answer, bool) {
	c, canary := r.controller, r.canary.DeepCopy()
	subject := analysis.Subject{Canary: canary, Router: r.router, CanaryPods: r.canaryPods, PrimaryPods: r.primaryPods}
	return c.calls.Await(ctx, r.key, call.Token, func(ctx context.Context) stages.Answer {
		began := c.clock.Now()
		answer := c.analysis.Run(ctx, subject, call)
		if call.Metrics {
			c.metrics.recordCheck(canary, answer.Readings, c.clock.Since(began))
		}
		return answer
	})
}

func sameStage(a, b *flagger.Run) bool {
	return a != nil && b != nil && a.Name == b.Name && a.Stage == b.Stage
}

// needsFreshWorkloads reports whether a decision ends a stage, and so must not rest on a stale cache. A rollback is the
// exception: it is safe whatever the workloads look like, and must not wait.
func needsFreshWorkloads(before, after *flagger.Run) bool {
	return before != nil && after != nil && !sameStage(before, after) && after.Stage != flagger.StageReturning
}

// finish turns the result of run into the Canary's conditions, and says when to reconcile again.
func (r *reconciliation) finish(ctx context.Context, err error) (reconcile.Result, error) {
	stalled, isStalled := conditions.AsStalled(err)
	switch {
	case err == nil && r.decision.Plan.Action.Finalizes():
		return reconcile.Result{}, r.finalize(ctx, r.decision.Plan.Action)
	case isStalled && r.canary.DeletionTimestamp != nil && r.workloads == nil:
		return r.deleteUnrunnable(ctx, stalled)
	case errors.Is(err, configs.ErrChanged), errors.Is(err, consistency.ErrUnseen):
		return reconcile.Result{RequeueAfter: time.Second}, nil
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), errors.Is(err, context.Canceled):
		// These pass by themselves, and are not worth showing in status.
		return reconcile.Result{}, err
	case isStalled:
		r.stall(stalled)
		err = nil
	case err != nil:
		r.decision.Waiting = stages.Problem{Reason: "Retrying", Message: "Still trying: " + err.Error() + "."}
	}

	r.deliverAlerts(ctx)
	err = errors.Join(err, r.saveStatus(ctx))
	if err != nil || r.decision.WakeAt.IsZero() {
		return reconcile.Result{}, err
	}
	// A RequeueAfter of zero or less would mean never.
	return reconcile.Result{RequeueAfter: max(time.Millisecond, r.decision.WakeAt.Sub(r.clock.Now()))}, nil
}

func (r *reconciliation) stall(cause conditions.StalledError) {
	r.decision.Waiting = stages.Problem(cause)
	r.decision.Stalled = true
	switch cause.Reason {
	case reasonKindNotInstalled, reasonForeignDefinition, router.ReasonRouteRefused:
		r.requeueIn(recheckEvery)
	}
}

// requeueIn asks for the next reconcile to come within wait.
func (r *reconciliation) requeueIn(wait time.Duration) {
	at := r.snapshot.Now.Add(wait)
	if r.decision.WakeAt.IsZero() || at.Before(r.decision.WakeAt) {
		r.decision.WakeAt = at
	}
}
