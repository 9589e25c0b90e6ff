package gaterun

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/patches"
)

func newRun(name types.NamespacedName, first report) *refit.GateRun {
	rollout, run := first.progress.Rollout, first.progress.Run
	group := refit.GroupVersion()
	switch rollout.Kind {
	case bus.KindSidecarSet:
		group = kruise.GroupVersion()
	case bus.KindCanary:
		group = flagger.GroupVersion()
	}
	return &refit.GateRun{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: name.Namespace,
			Name:      name.Name,
			Labels:    map[string]string{refit.OwnerLabel: string(rollout.UID)},
			OwnerReferences: []metav1.OwnerReference{
				{APIVersion: group.String(), Kind: rollout.Kind, Name: rollout.Name, UID: rollout.UID},
			},
		},
		Spec: refit.GateRunSpec{
			Rollout: rollout, Attempt: run.Attempt, Revision: run.Revision, GateRef: run.Gate, TraceParent: first.traceParent,
		},
	}
}

// save stores a new status, with its alerts, and announces a milestone.
func (c *controller) save(ctx context.Context, run *refit.GateRun, status refit.GateRunStatus, stale bool) error {
	before, now := run.Status, c.clock.Now()
	condition := promoted(status, stale)
	condition.ObservedGeneration, condition.LastTransitionTime = run.Generation, metav1.NewTime(now)
	status = *status.DeepCopy()
	meta.SetStatusCondition(&status.Conditions, condition)
	status.ObservedGeneration = run.Generation
	postNotices(run, &status, now)
	if err := c.write(ctx, run, status); err != nil || !milestone(before, status) {
		return err
	}
	c.announcer.Announce(ctx, run, bus.Event{
		Rollout: run.Spec.Rollout,
		Run:     run.Name,
		Reason:  status.Verdict.Reason,
		Message: status.Verdict.Message,
		Warning: status.Phase == refit.RunRejected || status.Phase == refit.RunPending ||
			status.Verdict.Reason == refit.ReasonInconclusive,
	})
	if status.Phase.Ended() {
		c.ended.WithLabelValues(run.Spec.Rollout.Kind, string(status.Phase)).Inc()
	}
	return nil
}

// write stores a window's score and the cursor past it together, and only over the status that it was added to.
func (c *controller) write(ctx context.Context, run *refit.GateRun, status refit.GateRunStatus) error {
	if equality.Semantic.DeepEqual(run.Status, status) {
		return nil
	}
	next := run.DeepCopy()
	next.Status = status
	err := c.client.Status().Patch(ctx, next, patches.IfUnchanged(run))
	if err != nil {
		return fmt.Errorf("writing status: %w", err)
	}
	*run = *next
	return nil
}

func promoted(status refit.GateRunStatus, stale bool) metav1.Condition {
	condition := metav1.Condition{Type: refit.ConditionPromoted, Status: metav1.ConditionUnknown}
	if stale {
		condition.Reason = "ProgressStale"
		condition.Message = "Waiting to hear from the rollout. Its service or NATS may be down; the run does not advance meanwhile."
		return condition
	}
	condition.Reason, condition.Message = status.Verdict.Reason, status.Verdict.Message
	switch {
	case status.Phase == refit.RunPromoted:
		condition.Status = metav1.ConditionTrue
	case status.Phase.Ended():
		condition.Status = metav1.ConditionFalse
	}
	return condition
}
