package handback

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/conditions"
	"refit.dev/shared/patches"
	"refit.dev/shared/rollout"
)

// +kubebuilder:rbac:groups=refit.dev,resources=inplacerollouts,verbs=get;list;patch
// +kubebuilder:rbac:groups=apps.kruise.io,resources=sidecarsets,verbs=get;list;patch
// +kubebuilder:rbac:groups=flagger.app,resources=canaries,verbs=get;list;patch;delete

// rollouts are the cluster's InPlaceRollouts, SidecarSets and Canaries, as Refit left them.
type rollouts struct {
	all      []client.Object
	inPlace  map[client.ObjectKey]*refit.InPlaceRollout
	canaries map[client.ObjectKey]*flagger.Canary
	// statuses is keyed by the rollout's namespace, which is empty for a SidecarSet, and by the name under which the
	// rollout appears in a pod's update records.
	statuses map[client.ObjectKey]refit.RolloutStatus
}

func (j *job) readRollouts(ctx context.Context) (rollouts, error) {
	r := rollouts{
		inPlace:  map[client.ObjectKey]*refit.InPlaceRollout{},
		canaries: map[client.ObjectKey]*flagger.Canary{},
		statuses: map[client.ObjectKey]refit.RolloutStatus{},
	}
	add := func(object client.Object) error {
		key := client.ObjectKeyFromObject(object)
		switch o := object.(type) {
		case *kruise.SidecarSet:
			owner := rollout.RecordOwner(bus.KindSidecarSet, o.Name)
			r.statuses[client.ObjectKey{Name: owner}] = o.Status.RolloutStatus
		case *refit.InPlaceRollout:
			r.inPlace[key] = o
			owner := rollout.RecordOwner(bus.KindInPlaceRollout, o.Name)
			r.statuses[client.ObjectKey{Namespace: o.Namespace, Name: owner}] = o.Status.RolloutStatus
		case *flagger.Canary:
			// Only Refit writes a Ready condition. A Canary without one is served by Flagger, and is left alone.
			if conditions.FindOnCanary(o.Status.Conditions, refit.ConditionReady) == nil {
				return nil
			}
			r.canaries[key] = o
		}
		r.all = append(r.all, object)
		return nil
	}
	err := errors.Join(
		ignoreMissingCRD(j.each(ctx, &refit.InPlaceRolloutList{}, add)),
		j.ignoreIfDisabled("sidecarsets", j.pages(ctx, &kruise.SidecarSetList{}, add)),
		j.ignoreIfDisabled("canaries", j.each(ctx, &flagger.CanaryList{}, add)))
	if err != nil {
		return r, fmt.Errorf("listing rollouts: %w", err)
	}
	return r, nil
}

func ignoreMissingCRD(err error) error {
	if meta.IsNoMatchError(err) {
		return nil
	}
	return err
}

// ignoreIfDisabled filters the error from listing SidecarSets or Canaries. If Refit was installed with that API turned
// off, its role has no rights to the API, and Forbidden is expected. It is reported only if the validating webhook
// shows that the API was on.
func (j *job) ignoreIfDisabled(resource string, err error) error {
	if !apierrors.IsForbidden(err) {
		return ignoreMissingCRD(err)
	}
	if slices.Contains(j.validated, resource) {
		j.report.Left = append(j.report.Left, Entry{resource, "You may not list them, so their finalizers stay."})
	}
	return nil
}

func (j *job) removeFinalizers(ctx context.Context) (failure error) {
	for _, object := range j.rollouts.all {
		finalizer := refit.ReleaseFinalizer
		if canary, is := object.(*flagger.Canary); is {
			finalizer = flagger.Finalizer
			j.reportLeft(canary, canaryAdvice(canary))
		}
		failure = errors.Join(
			failure,
			j.retryOnConflict(ctx, object, func() error { return j.removeFinalizer(ctx, object, finalizer) }),
		)
	}
	return failure
}

func (j *job) removeFinalizer(ctx context.Context, object client.Object, finalizer string) error {
	if !controllerutil.ContainsFinalizer(object, finalizer) {
		return nil
	}
	// Handing back needs canary-analyzer to move the traffic back to the target. Without it the primary has to go
	// on serving, so it is orphaned and not deleted with its Canary.
	if canary, is := object.(*flagger.Canary); is && canary.DeletionTimestamp != nil && canary.Spec.HandsBack() {
		if err := j.Client.Delete(ctx, canary, client.PropagationPolicy(metav1.DeletePropagationOrphan)); err != nil {
			return err
		}
	}
	if _, _, err := patches.SetFinalizer(ctx, j.Client, object, finalizer, false); err != nil {
		return err
	}
	j.reportDone(object, "Its finalizer is removed.")
	return nil
}

// canaryAdvice tells the user what state a Canary is left in.
func canaryAdvice(canary *flagger.Canary) string {
	message := "Its primary goes on serving, " +
		"and edits of its target reach no traffic until its Service is applied again. Delete it only with --cascade=orphan."
	if weight := canary.Status.CanaryWeight; weight > 0 {
		return fmt.Sprintf(
			"Its route still sends %d%% of the traffic to %s, which was not promoted: set that weight to 0. %s",
			weight,
			canary.Status.LastAppliedSpec,
			message,
		)
	}
	return message
}
