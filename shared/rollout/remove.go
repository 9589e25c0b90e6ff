package rollout

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/bus"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout/snapshot"
	"refit.dev/shared/telemetry"
)

// remove evicts pods one after another, since evictions under one budget would only conflict.
func (d *Driver) remove(ctx context.Context, subject Subject, decision Decision, mem *memory) error {
	var failure error
	for _, removal := range decision.Removals {
		pod := removal.Pod
		var err error
		if removal.Broken {
			err = d.client.Delete(ctx, named(pod), client.Preconditions{UID: &pod.UID})
		} else {
			eviction := &policyv1.Eviction{DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID))}
			err = d.client.SubResource("eviction").Create(ctx, named(pod), eviction)
		}
		switch {
		case err == nil:
			d.rememberGone(pod, mem)
			message := fmt.Sprintf("Evicted pod %s/%s, so that its replacement gets %s.", pod.Namespace, pod.Name, removal.Revision)
			telemetry.Log(ctx).Info(message)
			d.bus.Announce(ctx, bus.Event{Rollout: subject.Ref, Run: runOf(decision.Status), Reason: "PodEvicted", Message: message})
		case apierrors.IsNotFound(err), apierrors.IsConflict(err):
		case apierrors.IsTooManyRequests(err), apierrors.IsInternalError(err) && turnedDown(err), refusedForGood(err):
			mem.refused(pod.UID, snapshot.Refusal{Revision: removal.Revision, Message: err.Error(), At: d.clock.Now()})
			failure = fmt.Errorf("%w: %w", errRefused, err)
		default:
			d.doubt(pod.UID, "", removal.Revision, err, mem)
			failure = fmt.Errorf("evicting pod %s/%s: %w", pod.Namespace, pod.Name, err)
		}
	}
	return failure
}

// LetGo ends whatever the named rollout has open on pods, because it is gone or cannot be driven.
// No pod stays drained or locked.
func (d *Driver) LetGo(ctx context.Context, name string, pods []*corev1.Pod) error {
	owner := RecordOwner(d.kind, name)
	var failure error
	for _, pod := range pods {
		records, _ := podupdate.Read(pod)
		if !records[owner].Open() {
			continue
		}
		_, err := d.patch(ctx, pod, records, podupdate.Abandon(owner, records[owner], d.clock.Now()).For(pod))
		failure = errors.Join(failure, client.IgnoreNotFound(err))
	}
	return failure
}
