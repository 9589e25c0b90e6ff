package gaterun

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

// awaitTests keeps the run's due tests going in the background, stops the others, and returns the results of those that
// have ended. A result is returned again until the status has it, which makes its attempt no longer due.
func (c *controller) awaitTests(ctx context.Context, run *refit.GateRun, progress bus.Progress) []judge.TestResult {
	tested := &refit.GateRun{ObjectMeta: *run.ObjectMeta.DeepCopy(), Spec: run.Spec}
	work := map[string]func(context.Context) judge.TestResult{}
	for _, request := range judge.DueTests(run.Status, progress) {
		work[fmt.Sprint(run.UID, request.TestAttempt)] = func(ctx context.Context) judge.TestResult {
			return c.runTest(ctx, tested, request)
		}
	}
	return c.tests.AwaitEach(ctx, client.ObjectKeyFromObject(run), work)
}

func (c *controller) runTest(ctx context.Context, run *refit.GateRun, request judge.TestRequest) judge.TestResult {
	webhook, err := c.wholeWebhook(ctx, run, request.Check, request.Test.Webhook)
	if err != nil {
		return judge.TestResult{TestRequest: request, Outcome: refit.OutcomeInconclusive, Message: err.Error()}
	}
	request.Test.Webhook = webhook
	return c.testRunner.Run(ctx, run, request)
}
