package admit

import (
	"context"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/services/injector/internal/holdpolicy"
	"refit.dev/shared/workload"
)

// replicaSets keeps the Deployment controller from resizing the ReplicaSets of a held Deployment. The webhook's match
// conditions leave out Refit's own requests.
type replicaSets struct {
	reader
	decoder admission.Decoder
}

func (h replicaSets) Handle(ctx context.Context, request admission.Request) admission.Response {
	var old *appsv1.ReplicaSet
	next := &appsv1.ReplicaSet{}
	err := h.decoder.Decode(request, next)
	if err == nil && request.Operation == admissionv1.Update {
		old = &appsv1.ReplicaSet{}
		err = h.decoder.DecodeRaw(request.OldObject, old)
	}
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if request.SubResource == "status" {
		return patched(holdpolicy.ReplicaSetStatus(next))
	}
	owner := metav1.GetControllerOfNoCopy(next)
	if owner == nil || owner.Kind != workload.Deployment {
		return admission.Allowed("")
	}
	// Read from the API server, since the cache may not yet show a hold that was placed milliseconds ago.
	var deployment appsv1.Deployment
	err = h.live.Get(ctx, client.ObjectKey{Namespace: request.Namespace, Name: owner.Name}, &deployment)
	if client.IgnoreNotFound(err) != nil {
		return admission.Errored(http.StatusInternalServerError, fmt.Errorf("reading Deployment %s: %w", owner.Name, err))
	}
	// The Deployment's UID in the owner reference authenticates the request: see authenticate.go.
	if !metav1.IsControlledBy(next, &deployment) {
		return admission.Allowed("")
	}
	return respond(holdpolicy.ReplicaSet(old, next, &deployment))
}
