package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"refit.dev/services/canary-analyzer/internal/canary/autoscaler"
	"refit.dev/services/canary-analyzer/internal/canary/configs"
	"refit.dev/services/canary-analyzer/internal/canary/frozen"
	"refit.dev/services/canary-analyzer/internal/canary/stages"
	"refit.dev/services/canary-analyzer/internal/canary/workloads"
	"refit.dev/services/canary-analyzer/internal/reference"
	"refit.dev/services/canary-analyzer/internal/router"
	"refit.dev/services/canary-analyzer/internal/router/providers"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/revision"
	"refit.dev/shared/steering"
	"refit.dev/shared/validate"
)

const targetTaken = "TargetTaken"

// gather returns an Unusable if nothing may be touched.
func (p *pass) gather(ctx context.Context) (err error) {
	if err := p.admit(ctx); err != nil {
		return err
	}
	if p.snapshot.Halt, err = steering.PauseMessage(ctx, p.cache, p.namespace, p.canary); err != nil {
		return err
	}
	p.copies = configs.Copies{Tracker: p.tracker, Writer: p.writer, Canary: p.canary, Labels: p.rules.Included}
	if p.scalers, err = autoscaler.Read(ctx, p.cache, p.writer, p.canary, p.rules); err != nil {
		return err
	}
	found, err := workloads.Read(
		ctx,
		workloads.Access{
			Reader: p.cache,
			Writer: p.writer,
			Canary: p.canary,
			Rules:  p.rules,
			Copies: p.copies,
			Writes: p.writes.For(p.key),
		},
	)
	if err != nil {
		return err
	}
	p.arms, p.snapshot.ScalerMin = found, p.scalers.Min()
	p.arms.Describe(&p.snapshot, p.canary.Status.LastPromotedSpec)
	if p.canary.DeletionTimestamp != nil && !p.canary.Spec.RevertOnDeletion {
		return nil
	}
	if err := p.setFinalizer(
		ctx,
		p.canary.DeletionTimestamp == nil || controllerutil.ContainsFinalizer(p.canary, flagger.Finalizer),
	); err != nil {
		return err
	}
	if p.history, err = (revision.Store{Client: p.writer, Live: p.live}).Load(ctx, p.canary); err != nil {
		return err
	}
	if err := p.readLive(ctx); err != nil {
		return err
	}
	if p.canary.DeletionTimestamp == nil && p.snapshot.Live != "" {
		p.snapshot.Undo = steering.PendingUndo(
			p.canary.Annotations,
			p.canary.Status.Undo,
			p.snapshot.Live,
			func(name string) bool { return p.history.Data(name) != nil },
		)
	}
	if p.canary.Status.Run == nil && (!p.canary.Spec.Suspend || p.canary.DeletionTimestamp != nil) {
		if err := p.adopt(ctx); err != nil {
			return err
		}
	}
	return p.readRun(ctx)
}

// admit finds the Canary's router, and what keeps the Canary from being served.
func (p *pass) admit(ctx context.Context) (err error) {
	canary := p.canary
	p.provider = cmp.Or(canary.Spec.Provider, p.Options.provider)
	if p.router, err = p.findRouter(p.cache); err != nil {
		return err
	}
	if p.liveRouter, err = p.findRouter(p.live); err != nil {
		return err
	}
	if errs := validate.Canary(canary); len(errs) > 0 {
		return reference.Unusable{Reason: "InvalidSpec", Message: errs.ToAggregate().Error()}
	}
	if p.unroutable = p.router.Check(canary); p.unroutable != nil && !retreating(canary) {
		if unusable, is := errors.AsType[reference.Unusable](p.unroutable); is {
			return unusable
		}
		return reference.Unusable{Reason: "NotSupported", Message: p.unroutable.Error()}
	}
	if rival := rivalOf(canary, p.list(ctx, canary.Namespace)); rival != nil {
		return reference.Unusable{
			Reason:  targetTaken,
			Message: fmt.Sprintf("Canary %s already has this target or its Service. Delete one of the two.", rival.Name),
		}
	}
	flaw := p.checker.Vet(ctx, canary)
	if unusable, is := errors.AsType[reference.Unusable](flaw); is {
		// A run that is under way finds that it has no data, and ends as its Canary says.
		p.snapshot.Unstartable = (stages.Problem{Reason: unusable.Reason, Message: "No run can start, since " + unusable.Message + "."})
		if canary.Status.Run == nil && unusable.Reason == "ProviderNotSupported" {
			return reference.Unusable(p.snapshot.Unstartable)
		}
	} else if flaw != nil {
		return flaw
	}
	p.snapshot.Settings = stages.SettingsOf(canary, p.provider != providers.Kubernetes, p.defaults)
	kinds := append(workloads.Kinds(canary), p.router.Kinds()...)
	if ref := canary.Spec.AutoscalerRef; ref != nil {
		kinds = append(kinds, autoscaler.Kind(ref))
	}
	return p.watch(kinds...)
}

func (p *pass) findRouter(reader client.Reader) (router.Router, error) {
	return providers.Find(p.provider, router.Access{Reader: reader, Writer: p.writer, IngressPrefix: p.ingressPrefix})
}

// retreating reports whether a run is to be rolled back. No flaw in the spec may keep that from the route.
func retreating(canary *flagger.Canary) bool {
	run := canary.Status.Run
	return run != nil && run.Attempt > 0 && run.Stage != flagger.StageEnded && canary.DeletionTimestamp == nil &&
		(run.Outcome == flagger.OutcomeRejected || canary.Annotations[refit.AbortAnnotation] == run.Name)
}

// rivalOf returns the Canary that has a better claim to the same objects: one that has begun, or else an older one.
func rivalOf(canary *flagger.Canary, all []*flagger.Canary) *flagger.Canary {
	waits := func(c *flagger.Canary) string { return strconv.FormatBool(c.Status.Phase == "") }
	for _, other := range all {
		own, theirs := canary.Spec.TargetRef, other.Spec.TargetRef
		overlaps := (own.Kind == theirs.Kind && own.Name == theirs.Name) || canary.ServiceName() == other.ServiceName()
		if overlaps &&
			cmp.Or(
				cmp.Compare(waits(other), waits(canary)),
				other.CreationTimestamp.Compare(canary.CreationTimestamp.Time),
				cmp.Compare(other.Name, canary.Name),
			) < 0 &&
			other.UID != canary.UID {
			return other
		}
	}
	return nil
}

func (p *pass) readLive(ctx context.Context) error {
	live, err := p.arms.Live(ctx)
	if missing := p.scalers.Missing(); missing != "" && p.canary.Status.Run == nil && err == nil {
		err = reference.Unusable{Reason: "AutoscalerNotFound", Message: missing}
	}
	if unusable, is := errors.AsType[reference.Unusable](err); is {
		p.snapshot.Unreadable = stages.Problem(unusable)
		return nil
	}
	if err == nil {
		p.snapshot.Configs = live.Configs
		p.snapshot.Live, err = p.record(ctx, live)
	}
	return err
}

func (p *pass) record(ctx context.Context, content frozen.Revision) (string, error) {
	return p.history.Record(ctx, p.canary.Name+"-release", content, nil)
}

// adopt takes up a primary that exists already. It writes nothing but the Canary's status and its own records.
func (p *pass) adopt(ctx context.Context) error {
	if p.snapshot.Live == "" {
		return nil
	}
	source, found, err := p.arms.Source(ctx)
	if err != nil || !found {
		return err
	}
	stable, err := p.record(ctx, source)
	if err != nil {
		return err
	}
	route, err := p.router.Observe(ctx, p.canary)
	if err != nil {
		return err
	}
	p.decision.Status = stages.Adopt(p.snapshot, stable, route)
	p.arms.Describe(&p.snapshot, stable)
	return p.save(ctx)
}

// readRun adds what only a run needs: its GateRun, and pods where no workload counts them.
func (p *pass) readRun(ctx context.Context) error {
	run := ptr.Deref(p.canary.Status.Run, flagger.Run{Stage: flagger.StageCopying})
	var gate refit.GateRun
	if run.Gate != "" {
		err := p.cache.Get(ctx, client.ObjectKey{Namespace: p.key.Namespace, Name: run.Name}, &gate)
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading GateRun %s: %w", run.Name, err)
		}
		p.snapshot.Gate = gate.Status
	}
	isService := p.canary.Spec.TargetRef.Kind == "Service"
	var selectors []labels.Selector
	if (isService && (run.Stage != flagger.StageEnded || p.snapshot.Live != run.Revision)) ||
		(run.Gate != "" && run.Outcome == "") {
		canary, stable := p.arms.Selectors()
		selectors = []labels.Selector{canary, stable}
	}
	pods, err := p.pods.Pods(ctx, p.key, selectors...)
	if err != nil || len(pods) == 0 {
		return err
	}
	p.candidates, p.stable = pods[0], pods[1]
	for i, arm := range []*stages.Pods{&p.snapshot.Target, &p.snapshot.Primary} {
		if isService && selectors[i] != nil {
			arm.Wanted, arm.Available = max(1, int32(len(pods[i]))), health(pods[i], run.StartedAt.Time).Ready
			arm.Total, arm.Updated = arm.Wanted, arm.Wanted
		}
	}
	return nil
}
