package rollout

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/preflight"
	"refit.dev/shared/rollout/snapshot"
)

const (
	// preflightOf indexes preflight pods by their rollout's UID.
	preflightOf = "preflightOf"
	// clearedFor is how long a passed preflight vouches for an image. A tag can be deleted.
	clearedFor = 5 * time.Minute
	// pullRecheck is how often a pull that shows no sign of ending is held against the deadline.
	pullRecheck = 30 * time.Second
)

func preflightOwner(pod client.Object) []string {
	if labels := pod.GetLabels(); labels[refit.PreflightLabel] != "" {
		return []string{labels[refit.OwnerLabel]}
	}
	return nil
}

func keyOf(pod *corev1.Pod) string { return snapshot.PullKey(pod.Namespace, pod.Name) }

// gatherPreflights puts what is known about pulls into world, and returns the rollout's preflight pods.
func (d *Driver) gatherPreflights(ctx context.Context, object client.Object, subject Subject, world *World) ([]corev1.Pod, error) {
	var pods corev1.PodList
	if err := d.client.List(ctx, &pods, client.MatchingFields{preflightOf: string(object.GetUID())}, client.InNamespace(object.GetNamespace())); err != nil {
		return nil, fmt.Errorf("listing preflight pods: %w", err)
	}
	cleared := d.memoryOf(object).cleared
	fresh := func(key string) bool {
		at, known := cleared[key]
		return known && world.Now.Sub(at) < clearedFor
	}
	// Under PrePull a lapsed request is remembered, or every waiting node would pull again and again.
	maps.DeleteFunc(cleared, func(key string, _ time.Time) bool { return !fresh(key) && !subject.Limits.PrePull })
	world.Namespace, world.Pulls = d.namespace, map[string]preflight.Result{}
	for i := range pods.Items {
		pod := &pods.Items[i]
		key, result := keyOf(pod), preflight.Judge(pod, world.Now, subject.Limits.ProgressDeadline())
		if !fresh(key) && result.State == preflight.Skipped {
			d.skipPreflight(ctx, object, key, result.Message)
		} else if !fresh(key) && result.State == preflight.Passed {
			cleared[key] = world.Now
		}
		world.Pulls[key] = result
	}
	for name := range cleared {
		if _, running := world.Pulls[name]; fresh(name) {
			world.Pulls[name] = preflight.Result{State: preflight.Passed}
		} else if !running {
			world.Pulls[name] = preflight.Result{State: preflight.Lapsed}
		}
	}
	world.Platform = func(name string) string {
		node := metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}}
		// A node that cannot be read gets a request of its own.
		if d.client.Get(ctx, client.ObjectKey{Name: name}, &node) != nil {
			return name
		}
		return node.Labels[corev1.LabelOSStable] + "/" + node.Labels[corev1.LabelArchStable]
	}
	return pods.Items, nil
}

func (d *Driver) skipPreflight(ctx context.Context, object client.Object, name, cause string) {
	d.memoryOf(object).cleared[name] = d.clock.Now()
	d.announcer.Announce(ctx, object, bus.Event{
		Rollout: d.Reference(object), Reason: "PreflightSkipped", Warning: true,
		Message: "Going on without checking that the images can be pulled, since the pod for that could not run: " + cause,
	})
}

// runPreflights makes the rollout's preflight pods those that the decision wants.
func (d *Driver) runPreflights(ctx context.Context, object client.Object, decision *Decision, existing []corev1.Pod) error {
	var failure error
	for i := range existing {
		if _, wanted := decision.Pulls[keyOf(&existing[i])]; !wanted && existing[i].DeletionTimestamp == nil {
			failure = errors.Join(failure, client.IgnoreNotFound(d.client.Delete(ctx, &existing[i], client.Preconditions{UID: &existing[i].UID})))
		}
	}
	if decision.Status.StartedAt == nil {
		clear(d.memoryOf(object).cleared)
	}
	kind, err := d.client.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	owner := metav1.OwnerReference{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Name: object.GetName(), UID: object.GetUID(), Controller: new(true)}
	for name, request := range decision.Pulls {
		wake := d.clock.Now().Add(pullRecheck)
		if !slices.ContainsFunc(existing, func(pod corev1.Pod) bool { return keyOf(&pod) == name }) {
			if err := d.client.Create(ctx, request.Pod(owner)); refusedForGood(err) {
				d.skipPreflight(ctx, object, name, err.Error())
				wake = d.clock.Now()
			} else if client.IgnoreAlreadyExists(err) != nil {
				failure = errors.Join(failure, fmt.Errorf("creating a preflight pod: %w", err))
			}
		}
		if decision.WakeAt.IsZero() || wake.Before(decision.WakeAt) {
			decision.WakeAt = wake
		}
	}
	return failure
}
