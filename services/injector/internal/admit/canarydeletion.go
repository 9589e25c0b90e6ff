package admit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/services/injector/internal/sidecarvalidation"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/steering"
)

// +kubebuilder:rbac:groups=apps,resources=deployments;daemonsets,verbs=get
// +kubebuilder:rbac:groups="",resources=services,verbs=get

// Argo CD reads PrunePropagationPolicy only from the Application, and not from a resource's annotation.
// https://argo-cd.readthedocs.io/en/stable/user-guide/sync-options/#resources-prune-deletion-propagation-policy
const foregroundRefusal = "a foreground deletion of Canary %s would delete its primary before %s %s has the traffic " +
	"back, and leave the app with nothing to serve it; use the default background deletion, or with Argo CD add " +
	"PrunePropagationPolicy=background to the Application's syncOptions"

const waitWarning = "if %s %s keeps a revision that was not promoted, this deletion waits; " +
	"see `kubectl refit status canary/%s`"

// Kubernetes cannot take a deletion back, and Helm does not say that an object which it applies is being deleted.
const stillDeletedWarning = "this Canary is being deleted, and no write stops that; " +
	"apply it again once it is gone"

// canaryDeletion admits the deletion of a Canary. It acts only if the app is to go on serving:
//
//   - It refuses a foreground deletion. The garbage collector would delete the primary at once, whatever the Canary's
//     finalizer waits for. https://kubernetes.io/docs/concepts/architecture/garbage-collection/#foreground-deletion
//   - It warns if the deletion may have to wait for the user. kubectl would otherwise hang with no explanation.
func (h validation) canaryDeletion(ctx context.Context, request admission.Request) admission.Response {
	var canary flagger.Canary
	var options metav1.DeleteOptions
	err := errors.Join(h.decoder.DecodeRaw(request.OldObject, &canary), json.Unmarshal(request.Options.Raw, &options))
	if err != nil || !canary.Spec.HandsBack() || canary.Status.Run == nil {
		return admission.Allowed("")
	}
	stays, err := h.targetStays(ctx, &canary)
	target, status := canary.Spec.TargetRef, canary.Status
	unpromoted := status.Run.Outcome != flagger.OutcomePromoted && status.LastAppliedSpec != status.LastPromotedSpec
	switch {
	case err != nil:
		// The webhook fails open, but the API server would take an error in the response for a refusal.
		return admission.Allowed("").WithWarnings("cannot tell whether this deletion leaves the app serving: " + err.Error())
	case !stays:
		return admission.Allowed("")
	case ptr.Deref(options.PropagationPolicy, "") == metav1.DeletePropagationForeground:
		return admission.Denied(fmt.Sprintf(foregroundRefusal, canary.Name, target.Kind, target.Name))
	case unpromoted || canary.Spec.Suspend:
		return admission.Allowed("").WithWarnings(fmt.Sprintf(waitWarning, target.Kind, target.Name, canary.Name))
	default:
		return admission.Allowed("")
	}
}

// writeToDeleted refuses no write to a deleted Canary, since it may be the one that removes a finalizer. A steering
// command is a way to end the deletion, and gets no warning.
func writeToDeleted(stored, canary *flagger.Canary) sidecarvalidation.Result {
	if steering.CommandsIn(stored.Annotations) != steering.CommandsIn(canary.Annotations) {
		return sidecarvalidation.Result{}
	}
	return sidecarvalidation.Result{Warnings: []string{stillDeletedWarning}}
}

// targetStays reports whether a Canary's target exists, and neither it nor its namespace is being deleted. It reads
// from the API server, since a tool may have deleted the target a moment before.
func (h validation) targetStays(ctx context.Context, canary *flagger.Canary) (bool, error) {
	var target client.Object
	switch canary.Spec.TargetRef.Kind {
	case "Deployment":
		target = &appsv1.Deployment{}
	case "DaemonSet":
		target = &appsv1.DaemonSet{}
	case "Service":
		target = &corev1.Service{}
	default:
		return false, nil
	}
	for key, object := range map[client.ObjectKey]client.Object{
		{Name: canary.Namespace}: &corev1.Namespace{},
		{Namespace: canary.Namespace, Name: canary.Spec.TargetRef.Name}: target,
	} {
		if err := h.sets.Live.Get(ctx, key, object); err != nil || object.GetDeletionTimestamp() != nil {
			return false, client.IgnoreNotFound(err)
		}
	}
	return true, nil
}
