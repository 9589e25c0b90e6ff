package admit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"gomodules.xyz/jsonpatch/v2"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/services/injector/internal/canarypolicy"
	"refit.dev/services/injector/internal/mutation"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/canarytarget"
	"refit.dev/shared/conditions"
	"refit.dev/shared/service"
	"refit.dev/shared/workload"
)

// canaryServices admits updates of the user's Services that a Canary has pointed at its primary.
type canaryServices struct {
	reader
	decoder admission.Decoder
	scope   service.Scope
	clock   clock.Clock
}

func (h canaryServices) Handle(ctx context.Context, request admission.Request) admission.Response {
	var old, next corev1.Service
	if err := errors.Join(h.decoder.DecodeRaw(request.OldObject, &old), h.decoder.Decode(request, &next)); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	canary, err := h.canaryOf(ctx, h.scope, &old)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	if canary == nil {
		return patched(canarypolicy.FormerService(&next))
	}
	patch, warnings := canarypolicy.Service(&old, &next, h.clock.Now())
	return patched(patch, warnings...)
}

// canaryScales admits requests that scale a Deployment up from zero. It keeps a Canary's target at zero while its
// template has not been promoted. Otherwise canary-analyzer gives the new size to the primary.
type canaryScales struct {
	reader
	decoder admission.Decoder
	scope   service.Scope
}

func (h canaryScales) Handle(ctx context.Context, request admission.Request) admission.Response {
	var scale autoscalingv1.Scale
	if err := h.decoder.DecodeRaw(request.OldObject, &scale); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	key := client.ObjectKey{Namespace: request.Namespace, Name: request.Name}
	canary, err := h.canaryReplacing(ctx, h.scope, workload.Deployment, key)
	var target *metav1.PartialObjectMetadata
	if canary != nil {
		target, err = h.getWithUID(ctx, workload.Deployment, key, scale.UID)
	}
	// The cache may still show the Canary as it was before the target's latest change.
	if target != nil {
		err = h.live.Get(ctx, client.ObjectKeyFromObject(canary), canary)
	}
	if apierrors.IsNotFound(err) {
		return admission.Allowed("")
	}
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	if target == nil || canarytarget.ReleaseOf(target).State == canarytarget.Served || isPromoted(canary) {
		return admission.Allowed("")
	}
	const format = "Deployment %s stays at 0, since Canary %s has not promoted its template. To scale the app, scale %s"
	warning := fmt.Sprintf(format, key.Name, canary.Name, key.Name+flagger.PrimarySuffix)
	return patched(mutation.Patch{jsonpatch.NewOperation("add", "/spec/replicas", 0)}, warning)
}

// isPromoted reports whether the primary has the target's template. A release is also pending while the primary is
// only being resized.
func isPromoted(canary *flagger.Canary) bool {
	promoted := conditions.FindOnCanary(canary.Status.Conditions, refit.ConditionPromoted)
	return promoted != nil && promoted.Status == metav1.ConditionTrue
}

// keepFieldManagers admits canary-analyzer's updates of the user's objects, whatever their kind.
func keepFieldManagers(_ context.Context, request admission.Request) admission.Response {
	var old, next metav1.PartialObjectMetadata
	err := errors.Join(json.Unmarshal(request.OldObject.Raw, &old), json.Unmarshal(request.Object.Raw, &next))
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	return patched(canarypolicy.ByAnalyzer(&old, &next))
}
