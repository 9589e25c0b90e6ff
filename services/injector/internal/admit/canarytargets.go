package admit

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/services/injector/internal/canarypolicy"
	"refit.dev/services/injector/internal/holdpolicy"
	"refit.dev/services/injector/internal/mutation"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/service"
	"refit.dev/shared/templatediff"
	"refit.dev/shared/workload"
)

// +kubebuilder:rbac:groups=flagger.app,resources=canaries,verbs=get;list;watch

// canaryOf returns the Canary that an object's label names, or nil if that is gone or Refit does not serve Canaries.
func (r reader) canaryOf(ctx context.Context, scope service.Scope, object metav1.Object) (*flagger.Canary, error) {
	key := client.ObjectKey{Namespace: object.GetNamespace(), Name: object.GetLabels()[refit.CanaryLabel]}
	if !scope.Flagger || key.Name == "" {
		return nil, nil
	}
	var canary flagger.Canary
	err := r.get(ctx, key, &canary)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading Canary %s: %w", key.Name, err)
	}
	return &canary, nil
}

// canaryReplacing returns the Canary whose primary serves in place of a workload, or nil.
func (r reader) canaryReplacing(
	ctx context.Context,
	scope service.Scope,
	kind string,
	key client.ObjectKey,
) (*flagger.Canary, error) {
	if !scope.Flagger {
		return nil, nil
	}
	var canaries flagger.CanaryList
	if err := r.cache.List(ctx, &canaries, client.InNamespace(key.Namespace)); err != nil {
		return nil, fmt.Errorf("listing Canaries: %w", err)
	}
	for _, canary := range canaries.Items {
		run := canary.Status.Run
		serves := run != nil && run.Stage != flagger.StageCopying
		if serves && hasTarget(&canary, kind, key.Name) {
			return &canary, nil
		}
	}
	return nil, nil
}

func hasTarget(canary *flagger.Canary, kind, name string) bool {
	return canary.Spec.TargetRef.Kind == kind && canary.Spec.TargetRef.Name == name
}

// createCanaryTarget returns the patch for a new workload, if it is a Canary's target or is labelled as one.
func (h *workloads) createCanaryTarget(ctx context.Context, next workload.Workload) (mutation.Patch, error) {
	canary, err := h.canaryReplacing(ctx, h.scope, next.Kind, client.ObjectKeyFromObject(next))
	// A deleted Canary goes as soon as it misses its target, and nothing would then give the new one pods.
	if canary == nil || canary.DeletionTimestamp != nil {
		return canarypolicy.FormerTarget(next), err
	}
	return canarypolicy.RecreatedTarget(next, canary), nil
}

// updateCanaryTarget admits a user's write to a Canary's target.
func (h *workloads) updateCanaryTarget(
	ctx context.Context,
	request admission.Request,
	write holdpolicy.Write,
) (outcome holdpolicy.Outcome, err error) {
	// This comes before the templates are compared, since it may put a DaemonSet's node selector back.
	patch, err := h.keepCanaryFields(ctx, request, write)
	if err != nil {
		return outcome, err
	}
	if write.Old.GetLabels()[refit.ServingLabel] != "" {
		err = write.Compare(request.OldObject.Raw, request.Object.Raw, templatediff.AnnotationRules{})
		outcome = holdpolicy.CanaryTarget(write)
	}
	outcome.Patch = append(patch, outcome.Patch...)
	return outcome, err
}

func (h *workloads) keepCanaryFields(
	ctx context.Context,
	request admission.Request,
	write holdpolicy.Write,
) (mutation.Patch, error) {
	canary, err := h.canaryOf(ctx, h.scope, write.Old)
	if canary == nil || !hasTarget(canary, write.Old.Kind, write.Old.GetName()) {
		return canarypolicy.FormerTarget(write.Next), err
	}
	targetWrite := canarypolicy.TargetWrite{Old: write.Old, Next: write.Next, DryRun: dryRun(request)}
	patch, released := canarypolicy.Target(targetWrite)
	if released && !dryRun(request) {
		err = h.recordIncomingRelease(ctx, client.ObjectKeyFromObject(canary), write.Old)
	}
	return patch, err
}

func isCanaryTarget(w workload.Workload) bool {
	return w.GetLabels()[refit.CanaryLabel] != "" || w.GetLabels()[refit.ServingLabel] != ""
}

// canaryStatus admits a write to the status of a Canary's target.
func (h *workloads) canaryStatus(_ context.Context, request admission.Request) admission.Response {
	old, oldErr := h.decode(request.Kind.Kind, request.OldObject)
	next, nextErr := h.decode(request.Kind.Kind, request.Object)
	if err := errors.Join(oldErr, nextErr); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	return patched(canarypolicy.Status(old, next, h.clock.Now()))
}
