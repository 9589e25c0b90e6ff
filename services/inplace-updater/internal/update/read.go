package update

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/inplace-updater/internal/deployment"
	"refit.dev/services/inplace-updater/internal/statefuldaemon"
	"refit.dev/services/inplace-updater/internal/target"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/rollout"
	"refit.dev/shared/workload"
)

// readWorkload reads a workload's pods, and its ReplicaSets or ControllerRevisions. It returns them with the Controls
// for the workload's kind.
func (c *controller) readWorkload(
	ctx context.Context,
	r *refit.InPlaceRollout,
	w workload.Workload,
) (target.State, target.Controls, error) {
	if object, isDeployment := w.Object.(*appsv1.Deployment); isDeployment {
		return c.readDeployment(ctx, r, object)
	}
	set := statefuldaemon.Snapshot{Workload: w}
	history, err := w.History(ctx, c.client)
	if err != nil {
		return target.State{}, nil, err
	}
	set.History = history
	set.Pods, err = c.podsOf(ctx, r, w)
	if err != nil {
		return target.State{}, nil, err
	}
	set.Pods = slices.DeleteFunc(set.Pods, func(pod *corev1.Pod) bool { return !podhealth.Active(pod) })
	if w.Kind == workload.DaemonSet && len(set.Pods) == 0 && hold.Held(w) {
		set.Nodes, err = c.nodes(ctx)
	}
	controls := statefuldaemon.Controls{Snapshot: set, Writer: c.writer, Writes: c.driver.Writes(r), Clock: c.clock}
	return set.State(), controls, err
}

func (c *controller) readDeployment(
	ctx context.Context,
	r *refit.InPlaceRollout,
	object *appsv1.Deployment,
) (target.State, target.Controls, error) {
	var list appsv1.ReplicaSetList
	err := c.client.List(
		ctx,
		&list,
		client.InNamespace(r.Namespace),
		client.MatchingFields{controlledBy: string(object.UID)},
	)
	if err != nil {
		return target.State{}, nil, fmt.Errorf("listing ReplicaSets: %w", err)
	}
	found := deployment.Deployment{Object: object}
	var owners []client.Object
	for i := range list.Items {
		found.ReplicaSets = append(found.ReplicaSets, &list.Items[i])
		owners = append(owners, &list.Items[i])
	}
	found.Pods, err = c.podsOf(ctx, r, owners...)
	controls := deployment.Controls{Deployment: found, Writer: c.writer, Live: c.live, Writes: c.driver.Writes(r)}
	return found.State(), controls, err
}

// podsOf lists the pods of these owners from the cache, with this controller's own recent writes applied.
func (c *controller) podsOf(
	ctx context.Context,
	r *refit.InPlaceRollout,
	owners ...client.Object,
) (all []*corev1.Pod, err error) {
	for _, owner := range owners {
		pods, err := rollout.CachedPods(
			ctx,
			c.client,
			client.InNamespace(r.Namespace),
			client.MatchingFields{controlledBy: string(owner.GetUID())},
		)
		if err != nil {
			return nil, err
		}
		all = append(all, pods...)
	}
	c.driver.Overlay(r, all)
	return all, nil
}

// nodes lists all nodes. The first call starts an informer for whole nodes, which most clusters never need, since other
// code reads only their metadata.
func (c *controller) nodes(ctx context.Context) ([]corev1.Node, error) {
	var list corev1.NodeList
	if err := c.client.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing nodes: %w", err)
	}
	return list.Items, nil
}
