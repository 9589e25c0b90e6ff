package gaterun

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	"refit.dev/services/canary-analyzer/internal/notify"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// milestone reports whether a run has moved on, and not only gathered evidence.
func milestone(before, after refit.GateRunStatus) bool {
	return after.Verdict != nil &&
		(before.Verdict == nil || before.Step != after.Step || before.Verdict.Reason != after.Verdict.Reason)
}

// postNotices adds to a run's next status the alerts that the change causes.
func postNotices(run *refit.GateRun, after *refit.GateRunStatus, now time.Time) {
	if after.Gate == nil || !milestone(run.Status, *after) {
		return
	}
	if after.Step != run.Status.Step {
		after.Warned = nil
	}
	post := func(cause string, severity refit.Severity, message string) {
		after.Notices = notify.Post(after.Notices, after.Gate.Alerts, cause, severity, message, now)
	}
	if run.Status.Gate == nil {
		post("start", refit.SeverityInfo, fmt.Sprintf("Started on %s.", run.Spec.Revision))
	}
	verdict := after.Verdict
	switch cause := strconv.FormatInt(verdict.Sequence, 10); {
	case after.Phase == refit.RunRejected:
		post(
			cause,
			refit.SeverityError,
			fmt.Sprintf("Rejected %s, which is being taken back. %s", run.Spec.Revision, verdict.Message),
		)
	case verdict.Reason == judge.ReasonUnproven:
		post(cause, refit.SeverityWarn, verdict.Message)
	case after.Phase == refit.RunPromoted:
		post(cause, refit.SeverityInfo, fmt.Sprintf("Promoted %s. %s", run.Spec.Revision, verdict.Message))
	case after.Phase == refit.RunSuperseded:
		post(cause, refit.SeverityInfo, verdict.Message)
	// A step comes back to its wait after each quiet window, and each pod that is replaced.
	case slices.Contains(after.Warned, verdict.Reason):
	case verdict.Reason == judge.ReasonAwaitingApproval, verdict.Reason == refit.ReasonInconclusive:
		after.Warned = append(after.Warned, verdict.Reason)
		post(cause, refit.SeverityWarn, verdict.Message)
	}
}

// deliver returns when to call again, or zero.
func (c *controller) deliver(ctx context.Context, run *refit.GateRun) (time.Duration, error) {
	rollout := run.Spec.Rollout
	letter := notify.Letter{
		Key: client.ObjectKeyFromObject(
			run,
		),
		From:   run.Spec.GateRef.Namespace,
		Author: strings.TrimSuffix(rollout.Name+"."+rollout.Namespace, "."),
		Fields: []notify.Field{
			{Name: "Kind", Value: rollout.Kind},
			{Name: "Gate", Value: run.Spec.GateRef.Name},
			{Name: "Run", Value: run.Name},
		},
	}
	status := *run.Status.DeepCopy()
	var again time.Duration
	status.Notices, again = c.outbox.Deliver(ctx, letter, status.Notices, c.clock.Now())
	return again, c.write(ctx, run, status)
}
