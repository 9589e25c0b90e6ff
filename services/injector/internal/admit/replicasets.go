package admit

import (
	"context"
	"encoding/json"
	"errors"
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

var errUndecodable = errors.New("the request does not hold a ReplicaSet")

// replicaSets keeps a held Deployment's controller from changing the size of its ReplicaSets.
// The webhook's entry keeps Refit's own requests from it.
type replicaSets struct{ reader }

func (h replicaSets) Handle(ctx context.Context, request admission.Request) admission.Response {
	var old, next *appsv1.ReplicaSet
	err := json.Unmarshal(request.Object.Raw, &next)
	if err == nil && request.Operation == admissionv1.Update {
		err = json.Unmarshal(request.OldObject.Raw, &old)
	}
	if err != nil || next == nil {
		return admission.Errored(http.StatusBadRequest, errUndecodable)
	}
	if request.SubResource == "status" {
		return patched(holdpolicy.ReplicaSetStatus(next))
	}
	owner := metav1.GetControllerOfNoCopy(next)
	if owner == nil || owner.Kind != workload.Deployment {
		return admission.Allowed("")
	}
	// A cache would not show a hold that has only just begun.
	var deployment appsv1.Deployment
	err = h.live.Get(ctx, client.ObjectKey{Namespace: request.Namespace, Name: owner.Name}, &deployment)
	if client.IgnoreNotFound(err) != nil {
		return admission.Errored(http.StatusInternalServerError, fmt.Errorf("reading Deployment %s: %w", owner.Name, err))
	}
	// The Deployment's UID in the ReplicaSet is the caller's proof.
	if !metav1.IsControlledBy(next, &deployment) {
		return admission.Allowed("")
	}
	return respond(holdpolicy.ReplicaSet(old, next, &deployment))
}
