package update

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/inplace-updater/internal/deployment"
	"refit.dev/services/inplace-updater/internal/statefuldaemon"
	"refit.dev/services/inplace-updater/internal/target"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/rollout"
	"refit.dev/shared/service"
	"refit.dev/shared/workload"
)

// readWorkload reads the objects through which a workload runs its pods.
func (c *controller) readWorkload(
	ctx context.Context,
	r *refit.InPlaceRollout,
	w workload.Workload,
) (target.State, target.Controls, error) {
	if object, isDeployment := w.Object.(*appsv1.Deployment); isDeployment {
		return c.readDeployment(ctx, r, object)
	}
	set := statefuldaemon.Snapshot{Workload: w}
	var err error
	if set.History, err = w.History(ctx, c.client); err != nil {
		return target.State{}, nil, err
	}
	if set.Pods, err = c.podsOf(ctx, r, w); err != nil {
		return target.State{}, nil, err
	}
	set.Pods = slices.DeleteFunc(set.Pods, func(pod *corev1.Pod) bool { return !podhealth.Active(pod) })
	if w.Kind == workload.DaemonSet && len(set.Pods) == 0 && hold.Held(w) {
		set.Nodes, err = c.nodes(ctx)
	}
	return set.State(), statefuldaemon.Controls{Snapshot: set, Writer: c.writer, Clock: c.clock}, err
}

func (c *controller) readDeployment(
	ctx context.Context,
	r *refit.InPlaceRollout,
	object *appsv1.Deployment,
) (target.State, target.Controls, error) {
	var list appsv1.ReplicaSetList
	if err := c.client.List(
		ctx,
		&list,
		client.InNamespace(r.Namespace),
		client.MatchingFields{controlledBy: string(object.UID)},
	); err != nil {
		return target.State{}, nil, fmt.Errorf("listing ReplicaSets: %w", err)
	}
	found := deployment.Deployment{Object: object}
	var owners []client.Object
	for i := range list.Items {
		found.ReplicaSets = append(found.ReplicaSets, &list.Items[i])
		owners = append(owners, &list.Items[i])
	}
	var err error
	found.Pods, err = c.podsOf(ctx, r, owners...)
	return found.State(), deployment.Controls{
		Deployment: found,
		Writer:     c.writer,
		Live:       c.live,
		Writes:     c.driver.Writes(r),
	}, err
}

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

// nodes starts the cache of whole nodes when it is first called. Few rollouts need more than their metadata.
func (c *controller) nodes(ctx context.Context) ([]corev1.Node, error) {
	var list corev1.NodeList
	if err := c.client.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing nodes: %w", err)
	}
	return list.Items, nil
}

// checkForStaleCache asks the API server wherever something that the cache lacks would let a change past its Gate.
// Each kind has a cache of its own, so an edit may show before the objects that preceded it.
func (c *controller) checkForStaleCache(ctx context.Context, r *refit.InPlaceRollout, state target.State) error {
	var lacks string
	var err error
	isNew, held := r.Status.StableRevision == "", hold.Held(state)
	switch {
	// The label may be the one that an earlier rollout of this name has since taken off. Ready would then be untrue.
	case isNew && !held:
		lacks, err = c.uncachedLabelRemoval(ctx, r, state)
	// With no earlier template, the held one would be stable at once.
	case isNew && state.PreviousTemplate == nil:
		lacks, err = c.uncachedPreviousTemplate(ctx, state)
	// So it would with no pods wanted, and only its status says how many a DaemonSet wants.
	case held && state.Kind == workload.DaemonSet && state.Replicas == 0 && r.Status.CandidateRevision == "":
		lacks, err = c.uncachedPod(ctx, state)
	// A pod whose template is not known would be replaced.
	case state.Kind != workload.Deployment:
		lacks, err = c.uncachedRevision(ctx, state)
	}
	if lacks != "" && err == nil {
		return fmt.Errorf("%w: it lacks %s", service.ErrStale, lacks)
	}
	return err
}

func (c *controller) uncachedLabelRemoval(
	ctx context.Context,
	r *refit.InPlaceRollout,
	state target.State,
) (string, error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(state.Kind + "List"))
	err := c.live.List(
		ctx,
		&list,
		client.InNamespace(r.Namespace),
		client.MatchingFields{metav1.ObjectNameField: state.GetName()},
	)
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", state.Workload, err)
	}
	if len(list.Items) == 0 || list.Items[0].Labels[refit.ManagedLabel] != r.Name {
		return "the removal of the workload's label", nil
	}
	return "", nil
}

func (c *controller) uncachedPreviousTemplate(ctx context.Context, state target.State) (string, error) {
	var stored target.State
	if object, isDeployment := state.Object.(*appsv1.Deployment); isDeployment {
		replicaSets, err := deployment.StoredReplicaSets(ctx, c.live, object)
		if err != nil {
			return "", err
		}
		stored = deployment.Deployment{Object: object, ReplicaSets: replicaSets}.State()
	} else {
		history, err := state.History(ctx, c.live)
		if err != nil {
			return "", err
		}
		stored = statefuldaemon.Snapshot{Workload: state.Workload, History: history}.State()
	}
	if stored.PreviousTemplate != nil {
		return "the workload's earlier template", nil
	}
	return "", nil
}

func (c *controller) uncachedRevision(ctx context.Context, state target.State) (string, error) {
	unknown := slices.DeleteFunc(slices.Clone(state.Pods), func(pod target.Pod) bool {
		return pod.Template != nil || pod.Excluded || pod.Annotations[refit.RevisionAnnotation] != ""
	})
	if len(unknown) == 0 {
		return "", nil
	}
	history, err := state.History(ctx, c.live)
	for _, pod := range unknown {
		if history.Template(pod.Labels[appsv1.ControllerRevisionHashLabelKey]) != nil {
			return "the revision of pod " + pod.Name, nil
		}
	}
	return "", err
}

func (c *controller) uncachedPod(ctx context.Context, state target.State) (string, error) {
	selector, err := metav1.LabelSelectorAsSelector(state.Selector)
	if err != nil || len(state.Pods) > 0 {
		return "", err
	}
	var list corev1.PodList
	err = c.live.List(
		ctx,
		&list,
		client.InNamespace(state.GetNamespace()),
		client.MatchingLabelsSelector{Selector: selector},
	)
	if err != nil {
		return "", fmt.Errorf("listing pods: %w", err)
	}
	for i := range list.Items {
		// The DaemonSet's controller is about to adopt a pod that has no controller.
		pod := &list.Items[i]
		if podhealth.Active(pod) && (metav1.GetControllerOfNoCopy(pod) == nil || metav1.IsControlledBy(pod, state)) {
			return "pod " + pod.Name, nil
		}
	}
	return "", nil
}
