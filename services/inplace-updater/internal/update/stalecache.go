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
	"refit.dev/shared/service"
	"refit.dev/shared/workload"
)

// checkForStaleCache returns service.ErrStale if the cache lacks an object whose absence would let a change past its
// Gate. Each kind has its own cache, so an edit may show before objects that were created earlier. It asks the API
// server only in the cases below.
func (c *controller) checkForStaleCache(ctx context.Context, r *refit.InPlaceRollout, state target.State) error {
	var lacks string
	var err error
	isNew, held := r.Status.StableRevision == "", hold.Held(state)
	switch {
	// An earlier rollout of this name may have just removed the label that the cache shows. Reporting Ready would then
	// be wrong, since changes are not being held.
	case isNew && !held:
		lacks, err = c.uncachedLabelRemoval(ctx, r, state)
	// With no earlier template, the held template would become stable at once.
	case isNew && state.PreviousTemplate == nil:
		lacks, err = c.uncachedPreviousTemplate(ctx, state)
	// With a size of zero, every pod would look like surplus, and be removed with no drain and beyond maxUnavailable.
	case held && statefuldaemon.SizeIsUnknown(state):
		lacks = "the DaemonSet's first status"
	// A template also becomes stable at once if the workload wants no pods. For a DaemonSet that number comes from its
	// status, which may not have been written yet.
	case held && state.Kind == workload.DaemonSet && state.Replicas == 0 && r.Status.CandidateRevision == "":
		lacks, err = c.uncachedPod(ctx, state)
	// A workload that was created again has no pods until it has adopted its orphans. Finding none to update in place,
	// the rollout would begin to replace them, and go on with that.
	case held && state.Kind != workload.Deployment && len(state.Pods) == 0 && state.Replicas > 0 && !state.Replacing:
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
		pod := &list.Items[i]
		// The workload's controller is about to adopt a pod that has none. A StatefulSet adopts only those with its names.
		adoptable := state.Kind == workload.DaemonSet || state.Index(pod.Name) >= 0
		orphaned := metav1.GetControllerOfNoCopy(pod) == nil
		if podhealth.Active(pod) && ((orphaned && adoptable) || metav1.IsControlledBy(pod, state)) {
			return "pod " + pod.Name, nil
		}
	}
	return "", nil
}
