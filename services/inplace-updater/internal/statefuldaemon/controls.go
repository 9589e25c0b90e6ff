package statefuldaemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/inplace-updater/internal/target"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/consistency"
	"refit.dev/shared/hold"
)

// Controls implements target.Controls for a StatefulSet or DaemonSet, by changing its hold and its pods.
type Controls struct {
	Snapshot
	Writer target.Writer
	// Writes makes the next reconcile wait until the cache has the pods that this one created. It would otherwise create
	// more on other nodes, beyond maxSurge or the Gate's step.
	Writes *consistency.Writes
	Clock  clock.PassiveClock
}

// Apply first stores in the hold which revision new pods get, and only then deletes pods. In the other order, a
// replacement could be created with the wrong revision.
func (c Controls) Apply(ctx context.Context, plan target.Plan) error {
	if err := c.Writer.SetHold(ctx, c.Workload, c.Record(plan)); err != nil || plan.Replacing == nil {
		return err
	}
	var failure error
	for _, leaving := range plan.Replacing.Leaving {
		if leaving.Drained {
			failure = errors.Join(failure, c.remove(ctx, leaving.Pod, plan))
		}
	}
	for _, pod := range c.SurgePods(plan) {
		err := c.Writer.Client.Create(ctx, pod)
		c.Writes.RecordCreate(pod, err)
		if client.IgnoreAlreadyExists(err) != nil {
			failure = errors.Join(failure, fmt.Errorf("creating pod %s: %w", pod.Name, err))
		}
	}
	return failure
}

func (c Controls) remove(ctx context.Context, pod *corev1.Pod, plan target.Plan) error {
	// If a preDelete hook blocks the pod, only request the deletion. The lifecycle controller waits for the hook, and
	// then deletes the pod.
	if plan.HookBlocks(pod) {
		if pod.Annotations[refit.DeletionAskedAnnotation] != "" {
			return nil
		}
		now := c.Clock.Now().UTC().Format(time.RFC3339Nano)
		return c.Writer.AnnotatePod(ctx, pod, map[string]string{refit.DeletionAskedAnnotation: now})
	}
	// A conflict means that the UID differs, so the pod has been replaced already.
	err := c.Writer.Client.Delete(ctx, pod.DeepCopy(), client.Preconditions{UID: &pod.UID})
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("deleting pod %s: %w", pod.Name, err)
	}
	return nil
}

// Finish makes the workload's template the revision that new pods get.
func (c Controls) Finish(ctx context.Context) error {
	record, _ := hold.Of(c)
	if hash := c.History.HashOf(c.Template); record.Stable.Hash != hash {
		record.Stable = hold.Revision{Hash: hash}
	}
	return c.Writer.SetHold(ctx, c.Workload, hold.Hold{After: record.After, Stable: record.Stable})
}

// DropFromHistory deletes the workload's own ControllerRevisions that have the template, unless a pod runs them.
func (c Controls) DropFromHistory(ctx context.Context, template *corev1.PodTemplateSpec) error {
	for _, revision := range c.History {
		runs := func(pod *corev1.Pod) bool { return pod.Labels[appsv1.ControllerRevisionHashLabelKey] == revision.Hash }
		if slices.ContainsFunc(c.Pods, runs) || !equality.Semantic.DeepEqual(revision.Template, template) {
			continue
		}
		unchanged := client.Preconditions{UID: &revision.Object.UID, ResourceVersion: &revision.Object.ResourceVersion}
		if err := c.Writer.Client.Delete(ctx, revision.Object, unchanged); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting ControllerRevision %s: %w", revision.Object.Name, err)
		}
	}
	return nil
}

// KeepTemplateOffPods leaves the hold in force. Unlike a Deployment, these kinds cannot be paused: even under OnDelete,
// a pod that is created again gets the template.
func (c Controls) KeepTemplateOffPods(ctx context.Context, plan target.Plan) error {
	return c.Writer.SetHold(ctx, c.Workload, c.Record(plan))
}

// RemoveHoldMarks removes the copy of the hold that the workload's controller puts on a new ControllerRevision.
func (c Controls) RemoveHoldMarks(ctx context.Context) error {
	for _, revision := range c.History {
		if !hold.LeftOnRevision(revision.Object, c.Object) {
			continue
		}
		err := c.Writer.Patch(ctx, revision.Object, hold.Lift)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
