package rollout

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout/snapshot"
	"refit.dev/shared/service"
)

// confirm ends the pass unless every pod that is in doubt turns out to be as the subject has it. What it
// learns is laid over the cache in the next pass.
func (d *Driver) confirm(ctx context.Context, subject Subject, world World, mem *memory) error {
	questions, early := mem.doubts.review(subject, world)
	if early {
		return fmt.Errorf("%w: a write to a pod got no answer", service.ErrStale)
	}
	return each(ctx, questions, func(q question) error { return d.ask(ctx, q, subject.RecordOwner(), mem) })
}

// each returns only the first error: with the API server away, there may be a thousand alike.
func each[T any](ctx context.Context, items []T, do func(T) error) error {
	results := make([]error, len(items))
	workqueue.ParallelizeUntil(ctx, workers, len(items), func(i int) { results[i] = do(items[i]) })
	if i := slices.IndexFunc(results, func(err error) bool { return err != nil }); i >= 0 {
		return results[i]
	}
	return ctx.Err()
}

func (d *Driver) ask(ctx context.Context, q question, owner string, mem *memory) error {
	key, stored := client.ObjectKeyFromObject(q.pod), &corev1.Pod{}
	err := d.live.Get(ctx, key, stored)
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("reading pod %s: %w", key, err)
	}
	changed := stored.ResourceVersion != q.pod.ResourceVersion
	if mem.doubts.answered(q, changed) {
		failure := q.write.failure
		failure.At = d.clock.Now()
		mem.refused(q.pod.UID, failure)
		// This pass has gathered its refusals already.
		return fmt.Errorf("%w: pod %s has lost another write", service.ErrStale, key)
	}
	switch {
	// What others do to a pod that they have reserved must not keep a large fleet from ever getting a pass.
	case !changed, q.write == nil && sameRecord(q.pod, stored, owner):
		return nil
	case stored.UID != q.pod.UID:
		d.rememberGone(q.pod, mem)
	default:
		d.remember(stored, mem)
	}
	return fmt.Errorf("%w: pod %s has changed", service.ErrStale, key)
}

func sameRecord(a, b *corev1.Pod, owner string) bool {
	ofA, _ := podupdate.Read(a)
	ofB, _ := podupdate.Read(b)
	return equality.Semantic.DeepEqual(ofA[owner], ofB[owner])
}

// doubt notes a write that was to take pod to revision, unless err says that it was not stored. version is
// the one that it was conditional on, if any.
func (d *Driver) doubt(pod types.UID, version, revision string, err error, mem *memory) {
	if !turnedDown(err) {
		mem.doubts.add(pod, unanswered{version: version, landsBy: d.clock.Now().Add(landingTime), failure: snapshot.Refusal{Revision: revision, Message: err.Error()}})
	}
}

// turnedDown goes by the wording for the two refusals that come as internal errors.
func turnedDown(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status) && (status.Status().Code < http.StatusInternalServerError || stoppedByWebhook(err) ||
		strings.Contains(status.Status().Message, "more than one PodDisruptionBudget"))
}

// rememberGone keeps a pod from counting as serving, or being evicted again, until the cache shows it going.
func (d *Driver) rememberGone(pod *corev1.Pod, mem *memory) {
	gone := pod.DeepCopy()
	gone.DeletionTimestamp = new(metav1.NewTime(d.clock.Now()))
	mem.wrote(gone)
}
