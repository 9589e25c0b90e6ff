package gaterun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	"refit.dev/services/canary-analyzer/internal/metrics/measure"
	"refit.dev/services/canary-analyzer/internal/metrics/querytemplate"
	"refit.dev/services/canary-analyzer/internal/reference"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/gatelabel"
	"refit.dev/shared/validate"
	"refit.dev/shared/workload"
)

// revetAfter is how often a Gate that cannot be used is looked at again.
const revetAfter = 3 * time.Second

type vetted struct {
	flaw error
	at   time.Time
}

// policy finds the Gate of a run that has not started. It reports false while that is still being tried out.
func (c *controller) policy(
	ctx context.Context,
	run *refit.GateRun,
	progress bus.Progress,
) (judge.Policy, bool, error) {
	if run.Status.Gate != nil || run.Status.Phase.Ended() || progress.Run.Withdrawn || progress.Run.Overruled {
		return judge.Policy{}, true, nil
	}
	var gate refit.Gate
	ref, key, now := run.Spec.GateRef, client.ObjectKeyFromObject(run), c.clock.Now()
	flaw := c.measurer.Resolver.Get(ctx, run.Namespace, "Gate", refit.Reference(ref), &gate)
	if errs := validate.Gate(&gate.Spec); flaw == nil && len(errs) > 0 {
		flaw = reference.Unusable{Reason: "GateInvalid", Message: errs[0].Error()}
	}
	if flaw == nil && len(gate.Spec.Checks)+len(gate.Spec.Alerts) > 0 {
		subject := subjectOf(run, progress)
		result, done := c.vetting.Await(ctx, key, fmt.Sprint(gate.UID, gate.Generation), func(ctx context.Context) vetted {
			return vetted{c.vet(ctx, subject, &gate.Spec, progress), now}
		})
		if flaw = result.flaw; !done {
			return judge.Policy{}, false, nil
		} else if flaw != nil && now.Sub(result.at) >= revetAfter {
			c.vetting.Forget(key)
		}
	}
	if unusable, is := errors.AsType[reference.Unusable](flaw); is {
		return judge.Policy{
			Reason:  unusable.Reason,
			Message: describeUnusable(unusable, run.Spec, progress.Target),
		}, true, nil
	}
	return judge.Policy{Spec: &gate.Spec}, true, flaw
}

// describeUnusable says why a run cannot start. A rollout that is generated from the Gate label refers to Refit's
// namespace when its own has no Gate of that name, so a Gate in either namespace would let it start.
func describeUnusable(flaw reference.Unusable, run refit.GateRunSpec, target string) string {
	message := "No pod changes, since " + flaw.Message + "."
	generated := slices.ContainsFunc(workload.Kinds(), func(kind string) bool {
		return run.Rollout.Name == gatelabel.RolloutName(kind, target)
	})
	if generated && flaw.Reason == "GateNotFound" && run.GateRef.Namespace != run.Rollout.Namespace {
		message += fmt.Sprintf(
			" For the label %s, Gate %s/%s would also do.",
			gatelabel.Label,
			run.Rollout.Namespace,
			run.GateRef.Name,
		)
	}
	return message
}

func (c *controller) vet(
	ctx context.Context,
	subject measure.Subject,
	gate *refit.GateSpec,
	progress bus.Progress,
) error {
	for _, alert := range gate.Alerts {
		if _, err := c.outbox.Sender.Channel(ctx, subject.From, alert.ProviderRef); err != nil {
			return err
		}
	}
	return c.measurer.Vet(ctx, subject, gate, progress.Stable, progress.SentAt)
}

func subjectOf(run *refit.GateRun, progress bus.Progress) measure.Subject {
	target := cmp.Or(progress.Target, run.Spec.Rollout.Name)
	return measure.Subject{From: run.Spec.GateRef.Namespace, Values: querytemplate.Values{
		Name:      run.Spec.Rollout.Name,
		Namespace: run.Namespace,
		Target:    target,
		Service:   target,
		Ingress:   target,
		Route:     target,
	}}
}
