package update

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/gatelabel"
	"refit.dev/shared/hold"
	"refit.dev/shared/rollout"
	"refit.dev/shared/service"
	"refit.dev/shared/validate"
	"refit.dev/shared/workload"
)

const (
	targetNotFound = "TargetNotFound"
	targetTaken    = "TargetTaken"
	// takingOver is reported as Progressing and not as Stalled, since nobody has to act.
	takingOver = "TakingOver"
)

// findTarget returns the rollout's workload, or a stall if the rollout has none that it may manage.
func (c *controller) findTarget(ctx context.Context, r *refit.InPlaceRollout) (workload.Workload, error) {
	deleting, ref := r.DeletionTimestamp != nil, r.Spec.TargetRef
	object := workload.New(ref.Kind)
	if errs := validate.InPlaceRollout(&r.Spec); len(errs) > 0 && (!deleting || object == nil) {
		return workload.Workload{}, stall{"InvalidSpec", errs.ToAggregate().Error()}
	}
	key := client.ObjectKey{Namespace: r.Namespace, Name: ref.Name}
	err := c.client.Get(ctx, key, object)
	// Helm gives up as soon as it sees Stalled, and a workload that was applied along with the rollout may only be
	// missing from the cache. So ask the API server before reporting it for the first time.
	reported := rollout.SummaryOf(r.Status.RolloutStatus).Reason == targetNotFound
	if apierrors.IsNotFound(err) && !reported && c.live.Get(ctx, key, workload.New(ref.Kind)) == nil {
		return workload.Workload{}, fmt.Errorf("%w: it lacks %s %s", service.ErrStale, ref.Kind, ref.Name)
	}
	if apierrors.IsNotFound(err) || object.GetDeletionTimestamp() != nil {
		return workload.Workload{}, stall{targetNotFound, fmt.Sprintf("Waiting for %s %s to be created.", ref.Kind, ref.Name)}
	}
	if err != nil {
		return workload.Workload{}, fmt.Errorf("reading %s %s: %w", ref.Kind, ref.Name, err)
	}
	w := workload.Of(object)
	if w.GetLabels()[refit.ManagedLabel] != r.Name {
		if err := c.checkOtherRollout(ctx, r, w); err != nil {
			return w, err
		}
	}
	return w, c.checkCanary(ctx, r, w)
}

// checkOtherRollout returns a stall if another rollout manages the workload. The label alone does not show that, since
// it can outlive its rollout, or be copied from another workload.
func (c *controller) checkOtherRollout(ctx context.Context, r *refit.InPlaceRollout, w workload.Workload) error {
	var other refit.InPlaceRollout
	key := client.ObjectKey{Namespace: w.GetNamespace(), Name: w.GetLabels()[refit.ManagedLabel]}
	if err := c.client.Get(ctx, key, &other); client.IgnoreNotFound(err) != nil {
		return err
	}
	taken := w.Is(other.Spec.TargetRef)
	switch {
	case taken && other.DeletionTimestamp == nil && gatelabel.Generated(&other) && r.Spec.GateRef == nil:
		return stall{takingOver, fmt.Sprintf("Waiting for InPlaceRollout %s to hand over %s. "+
			"It keeps the workload while a change is being judged or stands rejected, "+
			"since this rollout has no Gate.", key.Name, w)}
	case taken && (gatelabel.Generated(&other) || other.DeletionTimestamp != nil):
		return stall{takingOver, fmt.Sprintf("Waiting for InPlaceRollout %s to hand over %s.", key.Name, w)}
	case taken || r.DeletionTimestamp != nil:
		return stall{targetTaken, fmt.Sprintf("InPlaceRollout %s already manages %s. Delete one of the two.", key.Name, w)}
	default:
		return nil
	}
}

// checkCanary hands back a workload that is a Canary's target or primary, and returns a stall. It waits until any hold
// is lifted. The Canary is found through the primary that it owns, so this also works for a Canary that Flagger serves.
func (c *controller) checkCanary(ctx context.Context, r *refit.InPlaceRollout, w workload.Workload) error {
	canary := workload.OwningCanary(w)
	if canary == "" {
		primary := workload.New(w.Kind)
		err := c.client.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: w.GetName() + flagger.PrimarySuffix}, primary)
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("looking for a Canary's copy of %s: %w", w, err)
		}
		canary = workload.OwningCanary(primary)
	}
	if canary == "" || hold.Held(w) {
		return nil
	}
	if w.GetLabels()[refit.ManagedLabel] == r.Name {
		if err := c.writer.RemoveManagedLabel(ctx, w); err != nil {
			return err
		}
	}
	return stall{
		"TargetHasCanary",
		fmt.Sprintf("Canary %s controls %s, and replaces its pods. Delete the Canary or this InPlaceRollout.", canary, w),
	}
}
