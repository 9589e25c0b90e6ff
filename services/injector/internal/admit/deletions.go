package admit

import (
	"context"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/workload"
)

// +kubebuilder:rbac:groups="",resources=pods,verbs=patch

// deletions refuses a workload controller's deletion of a pod that a preDelete hook still blocks. It records the
// request on the pod, and inplace-updater deletes the pod once the hook lets it. The webhook's match conditions let
// only the built-in controllers' requests reach this handler.
type deletions struct {
	reader
	decoder admission.Decoder
	writer  client.Writer
	clock   clock.Clock
	// namespace is Refit's own.
	namespace string
}

func (h deletions) Handle(ctx context.Context, request admission.Request) admission.Response {
	var pod corev1.Pod
	if err := h.decoder.DecodeRaw(request.OldObject, &pod); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	rollout, err := h.blockingRollout(ctx, &pod)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	if rollout == nil {
		return admission.Allowed("")
	}
	if !dryRun(request) && pod.Annotations[refit.DeletionAskedAnnotation] == "" {
		if err := h.recordRequest(ctx, &pod); err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
	}
	return admission.Denied(fmt.Sprintf("the preDelete hook of InPlaceRollout %s blocks pod %s; "+
		"it is deleted once the hook's labels and finalizers are removed", rollout.Name, pod.Name))
}

// blockingRollout returns the InPlaceRollout whose preDelete hook blocks the pod's deletion, or nil.
func (h deletions) blockingRollout(ctx context.Context, pod *corev1.Pod) (*refit.InPlaceRollout, error) {
	target, found := workload.OwnerOf(pod)
	if !found || !hookApplies(pod) {
		return nil, nil
	}
	r, err := workload.RolloutOf(ctx, h.cache, pod.Namespace, target)
	// Only pods with the preDelete label reach this webhook. If the cache shows no such hook, it is probably stale.
	if err == nil && (r == nil || r.Spec.Lifecycle == nil || r.Spec.Lifecycle.PreDelete == nil) {
		r, err = workload.RolloutOf(ctx, h.live, pod.Namespace, target)
	}
	if r == nil || r.Spec.Lifecycle == nil || !podupdate.HasAnyMark(r.Spec.Lifecycle.PreDelete, pod) {
		return nil, err
	}
	if installed, err := UpdaterInstalled(ctx, h.cache, h.namespace); !installed {
		return nil, err
	}
	if garbageCollected, err := h.garbageCollected(ctx, pod); garbageCollected || err != nil {
		return nil, err
	}
	return r, nil
}

// hookApplies is false for a pod that was never scheduled, has finished, or is being evicted or preempted.
func hookApplies(pod *corev1.Pod) bool {
	disrupted := podhealth.Condition(pod, corev1.DisruptionTarget)
	return podhealth.Active(pod) && pod.Spec.NodeName != "" &&
		(disrupted == nil || disrupted.Status != corev1.ConditionTrue)
}

// garbageCollected reports whether the pod is being deleted along with its namespace or its owner. The user does not
// tell, since the garbage collector and the namespace controller may share one with the workload's controller.
//
// It is also true if the pod has the wrong UID for its owner, so that a forged request cannot get a deletion recorded
// on a real pod.
func (h deletions) garbageCollected(ctx context.Context, pod *corev1.Pod) (bool, error) {
	var namespace corev1.Namespace
	err := h.get(ctx, client.ObjectKey{Name: pod.Namespace}, &namespace)
	if err != nil || namespace.DeletionTimestamp != nil {
		return true, client.IgnoreNotFound(err)
	}
	owner, err := h.owner(ctx, pod)
	return owner == nil || owner.DeletionTimestamp != nil, err
}

// recordRequest annotates the pod, which tells inplace-updater that its deletion was requested. The UID in the patch
// keeps the annotation off a newer pod of the same name.
func (h deletions) recordRequest(ctx context.Context, pod *corev1.Pod) error {
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:%q}}}`,
		pod.UID, refit.DeletionAskedAnnotation, h.clock.Now().UTC().Format(time.RFC3339Nano))
	err := h.writer.Patch(ctx, pod.DeepCopy(), client.RawPatch(types.MergePatchType, patch))
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("noting the deletion on pod %s: %w", pod.Name, err)
	}
	return nil
}
