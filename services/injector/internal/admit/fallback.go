package admit

import (
	"context"
	"errors"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/services/injector/internal/inject"
	"refit.dev/services/injector/internal/mutation"
	"refit.dev/shared/workload"
)

// AdmittedLabel marks a pod that the injector has changed. The API server passes over the guards by it,
// which costs far less than running their programs.
const AdmittedLabel = "refit.dev/admitted"

var errNotInjected = errors.New("the pod has not been injected; create it again")

// fallback answers the entries that fail closed, whose path is no secret. A workload's pod is admitted as
// usual, on the strength of its owner's UID. Of any other the caller learns only whether it may go as it is.
func (h *pods) fallback(ctx context.Context, request *podRequest) admission.Response {
	if _, owned := workload.OwnerOf(&request.Pod); owned {
		if owner, err := h.owner(ctx, &request.Pod); err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		} else if owner != nil {
			return h.answer(ctx, request)
		}
	}
	if h.exempt(request) || h.needsNothing(ctx, &request.Pod) {
		return admission.Allowed("")
	}
	return admission.Errored(http.StatusServiceUnavailable, errNotInjected)
}

func (h *pods) needsNothing(ctx context.Context, pod *corev1.Pod) bool {
	var namespace corev1.Namespace
	if err := h.get(ctx, client.ObjectKey{Name: pod.Namespace}, &namespace); err != nil {
		return apierrors.IsNotFound(err)
	}
	preview := &podAdmission{Injection: inject.Injection{Pod: pod}, dryRun: true}
	return h.sidecars(ctx, preview, &namespace) == nil && len(preview.Patch) == 0
}

// removeAdmittedLabel takes the label off a pod that came with it, so that copying it gets no pod past the guards.
func removeAdmittedLabel(_ context.Context, request *podRequest) admission.Response {
	var patch mutation.Patch
	patch.RemoveKey(mutation.Labels, request.Pod.Labels, AdmittedLabel)
	return patched(patch)
}
