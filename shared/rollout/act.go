package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/budget"
	"refit.dev/shared/bus"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout/snapshot"
	"refit.dev/shared/rollout/status"
	"refit.dev/shared/telemetry"
)

// workers is how many pods are written at once.
const workers = 16

// errRefused has been recorded, and needs only another pass to show in status.
var errRefused = errors.New("the API server refused to change a pod")

// errUnsent stands for a write that was left for the next pass.
var errUnsent = errors.New("not sent")

// halfDone is the failure of a resize that follows a stored patch.
type halfDone struct{ error }

func (h halfDone) Unwrap() error { return h.error }

func (d *Driver) act(ctx context.Context, subject Subject, decision Decision, world World, mem *memory) (err error) {
	writes, budgetErr := d.updateBudgets(ctx, decision, world.Now)
	if len(writes) == 0 {
		return budgetErr
	}
	ctx, span := d.traceBatch(ctx, decision, writes)
	defer func() { telemetry.End(span, err) }()

	results := make([]error, len(writes))
	for i := range results {
		results[i] = context.Canceled
	}
	var overloaded atomic.Bool
	workqueue.ParallelizeUntil(ctx, workers, len(writes), func(i int) {
		// The client gives up on a request only after it has waited as it was asked to, many times over.
		if overloaded.Load() || mem.rejectedSince(world.Verdict) {
			results[i] = errUnsent
		} else if results[i] = d.write(ctx, writes[i], mem); apierrors.IsTooManyRequests(results[i]) {
			overloaded.Store(true)
		}
	})

	updated, unused := map[string]int{}, map[*budget.Budget][]string{}
	var failure error
	for i, result := range results {
		write := writes[i]
		switch {
		case result == nil && write.Write.Change.Touches() && write.Write.Record.Revision != write.From:
			updated[write.Write.Record.Revision]++
		case result == nil:
		// The pod may be about to restart, so its reservation has to stand.
		case errors.As(result, new(halfDone)):
			failure = result
		case errors.Is(result, errRefused):
			failure = result
			fallthrough
		// Whatever changed or deleted the pod brings another pass.
		case apierrors.IsConflict(result), apierrors.IsNotFound(result), errors.Is(result, errUnsent):
			noteBudgets(unused, write)
		default:
			// The write may have gone through, so its reservation has to stand.
			failure = result
		}
	}
	d.announceUpdates(ctx, subject, decision, updated)
	return errors.Join(budgetErr, failure, d.abandon(ctx, unused))
}

// updateBudgets makes one write to each budget, and returns the pod writes that may go ahead.
func (d *Driver) updateBudgets(ctx context.Context, decision Decision, now time.Time) ([]PodWrite, error) {
	reserve := map[*budget.Budget][]string{}
	for covering := range decision.Releases {
		reserve[covering] = nil
	}
	maps.Copy(reserve, decision.Renewals)
	for _, write := range decision.Writes {
		noteBudgets(reserve, write)
	}
	var failure error
	lost := map[*budget.Budget]bool{}
	for covering, pods := range reserve {
		err := covering.Update(ctx, d.client, pods, decision.Releases[covering], now)
		lost[covering] = err != nil
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			failure = errors.Join(failure, err)
		}
	}

	unused := map[*budget.Budget][]string{}
	writes := slices.DeleteFunc(slices.Clone(decision.Writes), func(write PodWrite) bool {
		stopped := slices.ContainsFunc(write.Reserve, func(covering *budget.Budget) bool { return lost[covering] })
		if stopped {
			noteBudgets(unused, write)
		}
		return stopped
	})
	maps.DeleteFunc(unused, func(covering *budget.Budget, _ []string) bool { return lost[covering] })
	return writes, errors.Join(failure, d.abandon(ctx, unused))
}

func noteBudgets(pods map[*budget.Budget][]string, write PodWrite) {
	for _, covering := range write.Reserve {
		pods[covering] = append(pods[covering], write.Pod.Name)
	}
}

func (d *Driver) abandon(ctx context.Context, unused map[*budget.Budget][]string) error {
	var failure error
	for covering, pods := range unused {
		failure = errors.Join(failure, client.IgnoreNotFound(covering.Abandon(ctx, d.client, pods)))
	}
	return failure
}

func (d *Driver) write(ctx context.Context, write PodWrite, mem *memory) error {
	err := d.send(ctx, write, mem)
	switch {
	case err == nil:
		return nil
	case refusedForGood(err):
		mem.refused(write.Pod.UID, snapshot.Refusal{Revision: write.Write.Record.Revision, Message: err.Error(), At: d.clock.Now()})
		return fmt.Errorf("%w: %w", errRefused, err)
	default:
		return fmt.Errorf("updating pod %s/%s: %w", write.Pod.Namespace, write.Pod.Name, err)
	}
}

func refusedForGood(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) ||
		apierrors.IsRequestEntityTooLargeError(err) || stoppedByWebhook(err)
}

// stoppedByWebhook goes by the API server's wording, since the code says nothing: a webhook that is down
// gives a 500, as does a write that may have been stored, and one that denies picks its own.
func stoppedByWebhook(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return false
	}
	message := status.Status().Message
	return strings.Contains(message, `failed calling webhook "`) || strings.HasPrefix(message, `admission webhook "`)
}

func (d *Driver) send(ctx context.Context, write PodWrite, mem *memory) (err error) {
	pod := write.Pod
	if !write.ResizeOnly {
		if err := d.dryRun(ctx, write); err != nil {
			return err
		}
		if pod, err = d.patch(ctx, pod, write.Records, write.Write); err != nil {
			d.doubt(write.Pod.UID, write.Pod.ResourceVersion, write.Write.Record.Revision, err, mem)
			return err
		}
		d.remember(pod, mem)
	}
	if resources := write.Write.Change.Resources; len(resources) > 0 {
		// Having lost a race with the kubelet, the next pass sends it. The reservation has to stand.
		resized, err := d.resize(ctx, pod, resources)
		if apierrors.IsConflict(err) {
			return nil
		} else if err != nil {
			d.doubt(pod.UID, pod.ResourceVersion, write.Write.Record.Revision, err, mem)
			return halfDone{err}
		}
		d.remember(resized, mem)
	}
	return nil
}

func (d *Driver) remember(written *corev1.Pod, mem *memory) {
	if d.Trim != nil {
		written = d.Trim(written)
	}
	mem.wrote(written)
}

// dryRun tries as a dry run an update that takes several writes: a drain and the change, images and
// resources, or one batch and the next. Unless all would be taken, none is made.
func (d *Driver) dryRun(ctx context.Context, write PodWrite) error {
	whole := *cmp.Or(write.DryRun, &write.Write)
	whole.Change = whole.Change.WithRest()
	if write.DryRun != nil || (whole.Change.Batch != nil && whole.Change.More) {
		if _, err := d.patch(ctx, write.Pod, write.Records, whole, client.DryRunAll); err != nil {
			return err
		}
	}
	if len(whole.Change.Resources) == 0 {
		return nil
	}
	_, err := d.resize(ctx, write.Pod, whole.Change.Resources, client.DryRunAll)
	return err
}

func (d *Driver) patch(ctx context.Context, pod *corev1.Pod, records podupdate.Records, write podupdate.Write, options ...client.PatchOption) (*corev1.Pod, error) {
	data, err := write.Patch(pod, records)
	if err != nil {
		return nil, err
	}
	result := named(pod)
	return result, d.client.Patch(ctx, result, client.RawPatch(types.StrategicMergePatchType, data), options...)
}

func (d *Driver) resize(ctx context.Context, pod *corev1.Pod, resources map[string]corev1.ResourceRequirements, options ...client.SubResourcePatchOption) (*corev1.Pod, error) {
	data, err := podupdate.ResizePatch(pod, resources)
	if err != nil {
		return nil, err
	}
	result := named(pod)
	return result, d.client.SubResource("resize").Patch(ctx, result, client.RawPatch(types.StrategicMergePatchType, data), options...)
}

// named returns an object for a reply to be decoded into, since pod itself belongs to the cache.
func named(pod *corev1.Pod) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
}

// announceUpdates leaves out Kubernetes Events, since a large rollout has thousands of batches.
func (d *Driver) announceUpdates(ctx context.Context, subject Subject, decision Decision, updated map[string]int) {
	for revision, count := range updated {
		d.metrics.updates.Add(float64(count))
		message := fmt.Sprintf("%s given %s.", status.CountPods(count, "was", "were"), revision)
		telemetry.Log(ctx).Info(message)
		d.bus.Announce(ctx, bus.Event{Rollout: subject.Ref, Run: runOf(decision.Status), Reason: "PodsUpdated", Message: message})
	}
}
