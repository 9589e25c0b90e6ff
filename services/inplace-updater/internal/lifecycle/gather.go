package lifecycle

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/rollout"
	"refit.dev/shared/workload"
)

func (c *controller) gather(ctx context.Context, namespace string, target refit.TargetReference) (snapshot, error) {
	s := snapshot{now: c.clock.Now()}
	var err error
	s.pods, err = rollout.CachedPods(
		ctx,
		c.client,
		client.InNamespace(namespace),
		client.MatchingFields{byWorkload: keyOf(target)},
	)
	if err != nil {
		return s, err
	}
	if err := c.gatherHooks(ctx, namespace, target, &s); err != nil {
		return s, err
	}
	requests := s.requests()
	if len(requests) == 0 {
		return s, nil
	}
	key := client.ObjectKey{Namespace: namespace, Name: target.Name}
	switch target.Kind {
	case workload.StatefulSet:
		s.statefulSet, err = find[appsv1.StatefulSet](ctx, c.client, key)
	case workload.DaemonSet:
		err = c.gatherDaemonSet(ctx, key, requests, &s)
	default:
		s.replicaSets, err = c.replicaSetsOf(ctx, requests)
	}
	return s, err
}

// gatherHooks reads the lifecycle hooks of the workload's rollout. If a missing hook would let a pod go on, it checks
// with the API server. The cache may show a pod before the rollout that was created first, or before the rollout's
// latest edit.
func (c *controller) gatherHooks(
	ctx context.Context,
	namespace string,
	target refit.TargetReference,
	s *snapshot,
) error {
	r, err := workload.RolloutOf(ctx, c.client, namespace, target)
	*s = s.managedBy(r)
	if err != nil || !slices.ContainsFunc(s.pods, s.passesMissingHook) {
		return err
	}
	// Try the cached rollout's name first. It is nearly always still the right one, and a namespace may have many.
	if r != nil {
		r, err = workload.RolloutOf(ctx, c.live, namespace, target, client.MatchingFields{metav1.ObjectNameField: r.Name})
	}
	if r == nil && err == nil {
		r, err = workload.RolloutOf(ctx, c.live, namespace, target)
	}
	*s = s.managedBy(r)
	return err
}

func (s snapshot) managedBy(r *refit.InPlaceRollout) snapshot {
	if r != nil {
		s.managed = true
		s.hooks = ptr.Deref(r.Spec.Lifecycle, refit.Lifecycle{})
	}
	return s
}

func (c *controller) replicaSetsOf(ctx context.Context, pods []*corev1.Pod) (map[types.UID]*appsv1.ReplicaSet, error) {
	owners := map[types.UID]*appsv1.ReplicaSet{}
	for _, pod := range pods {
		owner, err := find[appsv1.ReplicaSet](
			ctx,
			c.client,
			client.ObjectKey{Namespace: pod.Namespace, Name: metav1.GetControllerOfNoCopy(pod).Name},
		)
		if err != nil {
			return nil, err
		}
		if owner != nil {
			owners[owner.UID] = owner
		}
	}
	return owners, nil
}

func (c *controller) gatherDaemonSet(
	ctx context.Context,
	key client.ObjectKey,
	pods []*corev1.Pod,
	s *snapshot,
) (err error) {
	s.daemonSet, err = find[appsv1.DaemonSet](ctx, c.client, key)
	if s.daemonSet == nil {
		return err
	}
	history, err := workload.Of(s.daemonSet).History(ctx, c.client)
	if err != nil {
		return err
	}
	s.daemonHash = history.HashOf(&s.daemonSet.Spec.Template)
	s.nodes = map[string]metav1.ObjectMeta{}
	for _, pod := range pods {
		node := nodeMetadata()
		if err := c.client.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, node); err == nil {
			s.nodes[node.Name] = node.ObjectMeta
		} else if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading node %s: %w", pod.Spec.NodeName, err)
		}
	}
	return nil
}

func nodeMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}}
}

// find returns an object, or nil if it does not exist. The result is not copied from the cache, so callers must not
// modify it.
func find[T any, P interface {
	*T
	client.Object
}](ctx context.Context, cache client.Reader, key client.ObjectKey) (P, error) {
	object := P(new(T))
	if err := cache.Get(ctx, key, object, client.UnsafeDisableDeepCopy); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}
