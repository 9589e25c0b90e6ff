package controller

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/utils/ptr"

	"refit.dev/services/canary-analyzer/internal/canary/stages"
	"refit.dev/services/canary-analyzer/internal/canary/webhooks"
	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// answer makes a call in the background, so that a slow hook delays only its own Canary.
func (p *pass) answer(ctx context.Context, decision stages.Decision, call stages.Call) (stages.Answer, bool) {
	// A call is made for a status that has been stored, or a pass that loses a race would make it too.
	run := p.canary.Status.Run
	if run == nil || run.Name != decision.Status.Run.Name || run.Stage != decision.Status.Run.Stage {
		return stages.Answer{}, false
	}
	canary, provider := p.canary.DeepCopy(), p.provider
	return p.calls.Await(ctx, p.key, call.Token, func(ctx context.Context) stages.Answer {
		began := p.clock.Now()
		answer := p.call(ctx, canary, provider, call)
		if answer.Token = call.Token; call.Metrics {
			p.metrics.checked(canary, answer.Readings, p.clock.Since(began))
		}
		return answer
	})
}

func payloadOf(canary *flagger.Canary, phase flagger.Phase) webhooks.Payload {
	name := ptr.Deref(canary.Status.Run, flagger.Run{}).Revision
	return webhooks.Payload{
		Name:      canary.Name,
		Namespace: canary.Namespace,
		Phase:     phase,
		Checksum:  name[strings.LastIndex(name, "-")+1:],
	}
}

func (c *controller) call(
	ctx context.Context,
	canary *flagger.Canary,
	provider string,
	call stages.Call,
) (answer stages.Answer) {
	analysis := &canary.Spec.Analysis
	for _, hook := range analysis.Hooks(flagger.Rollback) {
		if call.Rollback && c.caller.Call(ctx, hook, payloadOf(canary, canary.Status.Phase)) == nil {
			return stages.Answer{RollBack: "The rollback hook " + hook.Name + " asked for it."}
		}
	}
	first := func(kind flagger.HookType) (flagger.Webhook, error) {
		for _, hook := range analysis.Hooks(kind) {
			if err := c.caller.Call(ctx, hook, payloadOf(canary, call.Phase)); err != nil {
				return hook, err
			}
		}
		return flagger.Webhook{}, nil
	}
	if call.Hooks != "" {
		if hook, err := first(call.Hooks); err != nil {
			return stages.Answer{Failure: fmt.Sprintf("The %s hook %s failed: %v.", call.Hooks, hook.Name, err)}
		}
	}
	if call.Metrics {
		result := c.checker.Check(ctx, canary, provider, c.clock.Now())
		answer.Readings, answer.Failure, answer.NoData = result.Readings, result.Failure, result.NoData
		if answer.Failure != "" {
			return answer
		}
	}
	// A step that goes on without data still needs its confirmation.
	if call.Confirm != "" {
		if hook, err := first(call.Confirm); err != nil {
			answer.Refusal, answer.Muted = fmt.Sprintf(
				"The %s hook %s has not agreed: %v.",
				call.Confirm,
				hook.Name,
				err,
			), hook.MuteAlert
		}
	}
	return answer
}
