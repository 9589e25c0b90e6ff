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

// queueAlerts adds to a run's next status the alerts that the change to it causes. They are stored in the same write as
// their cause, so a crash cannot lose one.
func queueAlerts(run *refit.GateRun, next *refit.GateRunStatus, now time.Time) {
	if next.Gate == nil || !movedOn(run.Status, *next) {
		return
	}
	queue := func(id string, severity refit.Severity, message string) {
		occurrence := notify.Occurrence{ID: id, Severity: severity, Message: message, At: now}
		next.Notices = notify.Queue(next.Notices, next.Gate.Alerts, occurrence)
	}
	if run.Status.Gate == nil {
		queue("start", refit.SeverityInfo, fmt.Sprintf("Started on %s.", run.Spec.Revision))
	}
	if next.Step != run.Status.Step {
		next.Warned = nil
	}

	verdict := next.Verdict
	id := strconv.FormatInt(verdict.Sequence, 10)
	needsPerson := verdict.Reason == judge.ReasonAwaitingApproval || verdict.Reason == refit.ReasonInconclusive
	switch {
	case next.Phase == refit.RunRejected:
		message := fmt.Sprintf("Rejected %s, which is being rolled back. %s", run.Spec.Revision, verdict.Message)
		queue(id, refit.SeverityError, message)
	case verdict.Reason == judge.ReasonPromotedWithoutEvidence:
		queue(id, refit.SeverityWarn, verdict.Message)
	case next.Phase == refit.RunPromoted:
		queue(id, refit.SeverityInfo, fmt.Sprintf("Promoted %s. %s", run.Spec.Revision, verdict.Message))
	case next.Phase == refit.RunSuperseded:
		queue(id, refit.SeverityInfo, verdict.Message)
	case needsPerson && !slices.Contains(next.Warned, verdict.Reason):
		// A step leaves such a wait and returns to it whenever a pod is replaced, so it warns only once of each.
		next.Warned = append(next.Warned, verdict.Reason)
		queue(id, refit.SeverityWarn, verdict.Message)
	}
}

// deliverAlerts sends the queued alerts in the background, and removes from the status those that have arrived. It
// returns how soon to call it again, or zero if there is no need.
func (c *controller) deliverAlerts(ctx context.Context, run *refit.GateRun) (time.Duration, error) {
	owner := run.Spec.Rollout
	origin := notify.Origin{
		Key:       client.ObjectKeyFromObject(run),
		Namespace: run.Spec.GateRef.Namespace,
		Author:    strings.TrimSuffix(owner.Name+"."+owner.Namespace, "."),
		Fields: []notify.Field{
			{Name: "Kind", Value: owner.Kind},
			{Name: "Gate", Value: run.Spec.GateRef.Name},
			{Name: "Run", Value: run.Name},
		},
	}
	status := *run.Status.DeepCopy()
	remaining, retryIn := c.alerts.Deliver(ctx, origin, status.Notices, c.clock.Now())
	status.Notices = remaining
	return retryIn, c.patchStatus(ctx, run, status)
}
