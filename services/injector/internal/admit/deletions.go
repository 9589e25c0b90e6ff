package admit

import (
	"context"
	"encoding/json"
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

// ControllerManager is the user of every built-in controller, in a cluster that does not give each its own.
const ControllerManager = "system:kube-controller-manager"

// WorkloadControllers are the users that scale and roll workloads, in a cluster that does.
func WorkloadControllers() []string {
	const prefix = "system:serviceaccount:kube-system:"
	return []string{prefix + "replicaset-controller", prefix + "statefulset-controller", prefix + "daemon-set-controller"}
}

// deletions refuses a workload's controller the deletion of a pod that a preDelete hook holds. The
// webhook's entries keep everyone else's requests from it.
type deletions struct {
	reader
	writer client.Writer
	clock  clock.Clock
	// namespace is Refit's own.
	namespace string
}

func (h deletions) Handle(ctx context.Context, request admission.Request) admission.Response {
	var pod corev1.Pod
	if err := json.Unmarshal(request.OldObject.Raw, &pod); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	blockingRollout, err := h.blockingRollout(ctx, &pod)
	if err == nil && blockingRollout != nil && !dryRun(request) && pod.Annotations[refit.DeletionAskedAnnotation] == "" {
		err = h.recordRequest(ctx, &pod)
	}
	switch {
	case err != nil:
		return admission.Errored(http.StatusInternalServerError, err)
	case blockingRollout == nil:
		return admission.Allowed("")
	default:
		return admission.Denied(fmt.Sprintf(
			"the preDelete hook of InPlaceRollout %s holds pod %s; it is deleted once the hook's labels and finalizers are removed",
			blockingRollout.Name,
			pod.Name,
		))
	}
}

// blockingRollout returns the rollout whose hook holds the pod, or nil.
func (h deletions) blockingRollout(ctx context.Context, pod *corev1.Pod) (*refit.InPlaceRollout, error) {
	target, found := workload.OwnerOf(pod)
	if !found || !hookApplies(pod) {
		return nil, nil
	}
	r, err := workload.RolloutOf(ctx, h.cache, pod.Namespace, target)
	// Only a pod that was labelled for the hook comes here, so a cache that has no hook is most likely behind.
	if err == nil && (r == nil || r.Spec.Lifecycle == nil || r.Spec.Lifecycle.PreDelete == nil) {
		r, err = workload.RolloutOf(ctx, h.live, pod.Namespace, target)
	}
	if r == nil || r.Spec.Lifecycle == nil || !podupdate.Holds(r.Spec.Lifecycle.PreDelete, pod) {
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

// hookApplies is false for a pod that never ran, runs no more, or is being taken off its node.
func hookApplies(pod *corev1.Pod) bool {
	disrupted := podhealth.Condition(pod, corev1.DisruptionTarget)
	return podhealth.Active(pod) && pod.Spec.NodeName != "" &&
		(disrupted == nil || disrupted.Status != corev1.ConditionTrue)
}

// garbageCollected reports whether the pod goes with its namespace or its owner. The controllers that see to that may
// be the same user as the workload's. A request that lacks the owner's UID ends here too, so a stranger
// cannot have a deletion noted.
func (h deletions) garbageCollected(ctx context.Context, pod *corev1.Pod) (bool, error) {
	var namespace corev1.Namespace
	err := h.get(ctx, client.ObjectKey{Name: pod.Namespace}, &namespace)
	if err != nil || namespace.DeletionTimestamp != nil {
		return true, client.IgnoreNotFound(err)
	}
	owner, err := h.owner(ctx, pod)
	return owner == nil || owner.DeletionTimestamp != nil, err
}

// recordRequest tells inplace-updater of the request. The UID keeps it off a new pod of the same name.
func (h deletions) recordRequest(ctx context.Context, pod *corev1.Pod) error {
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:%q}}}`,
		pod.UID, refit.DeletionAskedAnnotation, h.clock.Now().UTC().Format(time.RFC3339Nano))
	err := h.writer.Patch(ctx, pod.DeepCopy(), client.RawPatch(types.MergePatchType, patch))
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("noting the deletion on pod %s: %w", pod.Name, err)
	}
	return nil
}
