package admit

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/workload"
)

// +kubebuilder:rbac:groups=apps,resources=replicasets,verbs=list;patch
// +kubebuilder:rbac:groups=apps,resources=controllerrevisions,verbs=list

// prepareHold makes sure that admission will see what the workload's controller does, before the write that begins
// a hold is stored. The controller acts within milliseconds of that write. generation is the one that it replaces.
func (h *workloads) prepareHold(
	ctx context.Context,
	request admission.Request,
	w workload.Workload,
	generation int64,
) error {
	if !h.holdsEnforced(ctx) {
		return errHoldsNotEnforced
	}
	if w.Kind != workload.Deployment || dryRun(request) {
		return nil
	}
	selected, err := h.selectedBy(ctx, w, "ReplicaSet")
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:"%d"}}}`, refit.HeldLabel, generation)
	for _, item := range selected {
		// A Deployment adopts the ReplicaSets that have no controller.
		if !metav1.IsControlledBy(&item, w) && !orphaned(item) {
			continue
		}
		replicaSet := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: item.Namespace, Name: item.Name}}
		err := h.writer.Patch(ctx, replicaSet, client.RawPatch(types.MergePatchType, patch))
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("labelling ReplicaSet %s: %w", item.Name, err)
		}
	}
	return nil
}

// hasOrphans reports whether an earlier workload was deleted with --cascade=orphan, and left what w will adopt.
func (h *workloads) hasOrphans(ctx context.Context, w workload.Workload) (bool, error) {
	kind := "ControllerRevision"
	if w.Kind == workload.Deployment {
		kind = "ReplicaSet"
	}
	selected, err := h.selectedBy(ctx, w, kind)
	return slices.ContainsFunc(selected, orphaned), err
}

func orphaned(object metav1.PartialObjectMetadata) bool {
	return metav1.GetControllerOfNoCopy(&object) == nil
}

func (h *workloads) selectedBy(
	ctx context.Context,
	w workload.Workload,
	kind string,
) ([]metav1.PartialObjectMetadata, error) {
	selector, err := metav1.LabelSelectorAsSelector(w.Selector)
	if err != nil || w.Selector == nil || selector.Empty() {
		// Validation comes after this webhook, and refuses such a workload with a better message.
		return nil, nil //nolint:nilerr // See above.
	}
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(kind + "List"))
	err = h.live.List(ctx, &list, client.InNamespace(w.GetNamespace()), client.MatchingLabelsSelector{Selector: selector})
	if err != nil {
		return nil, fmt.Errorf("listing the %ss of %s: %w", kind, w, err)
	}
	return list.Items, nil
}

// servingRevision names the template that a StatefulSet or DaemonSet has before a hold begins.
func (h *workloads) servingRevision(ctx context.Context, w workload.Workload) (hold.Revision, error) {
	if w.Kind == workload.Deployment {
		return hold.Revision{}, nil
	}
	history, err := w.History(ctx, h.live)
	return hold.Revision{Hash: history.HashOf(w.Template)}, err
}
