// Package testrun carries out one attempt of a Gate's test: it runs a Job (job.go) or calls a webhook, and tells either
// how to reach the pods (variables.go). Package judge decides when, and what the result means.
package testrun

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	"refit.dev/services/canary-analyzer/internal/reference"
	"refit.dev/services/canary-analyzer/internal/webhook"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/conditions"
)

const (
	defaultJobTimeout     = 10 * time.Minute
	defaultWebhookTimeout = time.Minute
)

// Runner runs tests.
type Runner struct {
	Writer   client.Writer
	Resolver reference.Resolver
	Webhooks webhook.Caller
	Clock    clock.Clock
}

// verdict is the outcome of an attempt, and a clause that describes it.
type verdict struct {
	outcome refit.Outcome
	message string
}

func inconclusive(message string) verdict {
	return verdict{outcome: refit.OutcomeInconclusive, message: message}
}

// Run blocks until the attempt has ended. Cancelling ctx stops it.
func (r Runner) Run(ctx context.Context, run *refit.GateRun, request judge.TestRequest) judge.TestResult {
	var ended verdict
	switch variables, err := r.variables(ctx, run, request); {
	case err != nil:
		ended = inconclusive(err.Error())
	case request.Test.Webhook != nil:
		ended = r.callWebhook(ctx, run, request, variables)
	default:
		ended = r.runJob(ctx, run, request, variables)
	}
	return judge.TestResult{TestRequest: request, Outcome: ended.outcome, Message: ended.message}
}

// CheckTests returns a StalledError for a Gate's test that can never run. gateNamespace is the Gate's.
func (r Runner) CheckTests(ctx context.Context, gateNamespace string, spec *refit.GateSpec) error {
	for _, check := range spec.Checks {
		if check.Test == nil || check.Test.CronJobRef == nil || check.DryRun || check.FailOnly {
			continue
		}
		_, err := r.cronJob(ctx, gateNamespace, *check.Test.CronJobRef)
		if stalled, isStalled := conditions.AsStalled(err); isStalled {
			stalled.Message = fmt.Sprintf("check %s cannot run: %s", check.Name, stalled.Message)
			return stalled
		}
	}
	return nil
}

func timeoutOf(test refit.Test, fallback time.Duration) time.Duration {
	if test.Timeout == nil {
		return fallback
	}
	return test.Timeout.Duration
}

func (r Runner) callWebhook(
	ctx context.Context,
	run *refit.GateRun,
	request judge.TestRequest,
	told variables,
) verdict {
	hook := flagger.Webhook{
		Name:     request.Check,
		URL:      request.Test.Webhook.URL,
		Timeout:  timeoutOf(request.Test, defaultWebhookTimeout).String(),
		Metadata: maps.Clone(told),
	}
	for key, value := range request.Test.Webhook.Metadata {
		hook.Metadata[key] = told.expand(value)
	}
	err := r.Webhooks.Call(ctx, hook, webhook.Payload{
		Name:      run.Spec.Rollout.Name,
		Namespace: run.Spec.Rollout.Namespace,
		Phase:     flagger.Progressing,
		Checksum:  webhook.Checksum(run.Spec.Revision),
	})
	refusal, answered := errors.AsType[webhook.Refusal](err)
	// An error page often repeats the request, with any token that is in it.
	if answered && run.HasSharedGate() {
		err = webhook.Refusal{Status: refusal.Status}
	}
	switch {
	case err == nil:
		return verdict{outcome: refit.OutcomePass, message: "its webhook agreed"}
	case answered && isTestsOwnAnswer(refusal.Status):
		return verdict{outcome: refit.OutcomeFail, message: "its webhook refused: " + err.Error()}
	default:
		return inconclusive("its webhook gave no verdict: " + err.Error())
	}
}

// isTestsOwnAnswer is false for the statuses with which a proxy, a login or a busy server says that no test ran.
// Flagger's load tester reports a failed test as 500, and a closed gate as 403.
func isTestsOwnAnswer(status int) bool {
	return status >= http.StatusBadRequest && !slices.Contains([]int{
		http.StatusUnauthorized,
		http.StatusNotFound,
		http.StatusRequestTimeout,
		http.StatusTooManyRequests,
		http.StatusBadGateway,
		http.StatusServiceUnavailable,
		http.StatusGatewayTimeout,
	}, status)
}
