package update

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/gatelabel"
	"refit.dev/shared/hold"
	"refit.dev/shared/rollout"
	"refit.dev/shared/service"
	"refit.dev/shared/validate"
	"refit.dev/shared/workload"
)

const (
	// primarySuffix ends the name of the copy that a Canary makes of its w.
	primarySuffix = "-primary"

	targetNotFound = "TargetNotFound"
	targetTaken    = "TargetTaken"
	// takingOver is the one reason for standing still that needs nobody to act.
	takingOver = "TakingOver"
)

// findTarget returns a stall if the rollout has no workload that it may work on.
func (c *controller) findTarget(ctx context.Context, r *refit.InPlaceRollout) (workload.Workload, error) {
	deleting, ref := r.DeletionTimestamp != nil, r.Spec.TargetRef
	object := workload.New(ref.Kind)
	if errs := validate.InPlaceRollout(&r.Spec); len(errs) > 0 && (!deleting || object == nil) {
		return workload.Workload{}, stall{"InvalidSpec", errs.ToAggregate().Error()}
	}
	key := client.ObjectKey{Namespace: r.Namespace, Name: ref.Name}
	err := c.client.Get(ctx, key, object)
	// Helm gives up at the first sight of Stalled, and the cache may only lack a workload that came with the rollout.
	if apierrors.IsNotFound(err) && rollout.SummaryOf(r.Status.RolloutStatus).Reason != targetNotFound &&
		c.live.Get(ctx, key, workload.New(ref.Kind)) == nil {
		return workload.Workload{}, fmt.Errorf("%w: it lacks %s %s", service.ErrStale, ref.Kind, ref.Name)
	}
	if apierrors.IsNotFound(err) || object.GetDeletionTimestamp() != nil {
		return workload.Workload{}, stall{targetNotFound, fmt.Sprintf("Waiting for %s %s to be created.", ref.Kind, ref.Name)}
	} else if err != nil {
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

// checkOtherRollout returns a stall if the workload's label names another rollout that is for it. A label can outlive
// its rollout, or be copied to another workload.
func (c *controller) checkOtherRollout(ctx context.Context, r *refit.InPlaceRollout, w workload.Workload) error {
	var other refit.InPlaceRollout
	key := client.ObjectKey{Namespace: w.GetNamespace(), Name: w.GetLabels()[refit.ManagedLabel]}
	if err := c.client.Get(ctx, key, &other); client.IgnoreNotFound(err) != nil {
		return err
	}
	switch taken := w.Is(other.Spec.TargetRef); {
	case taken && other.DeletionTimestamp == nil && gatelabel.Generated(&other) && r.Spec.GateRef == nil:
		return stall{takingOver, fmt.Sprintf("Waiting for InPlaceRollout %s to hand over %s. "+
			"It keeps the workload while a change is being judged or stands rejected, since this rollout has no Gate.", key.Name, w)}
	case taken && (gatelabel.Generated(&other) || other.DeletionTimestamp != nil):
		return stall{takingOver, fmt.Sprintf("Waiting for InPlaceRollout %s to hand over %s.", key.Name, w)}
	case taken || r.DeletionTimestamp != nil:
		return stall{targetTaken, fmt.Sprintf("InPlaceRollout %s already manages %s. Delete one of the two.", key.Name, w)}
	default:
		return nil
	}
}

// checkCanary gives up a target that a Canary releases, once any update that has begun is over. The
// Canary is known by what it owns, so this holds for Flagger's as well as for Refit's own.
func (c *controller) checkCanary(ctx context.Context, r *refit.InPlaceRollout, w workload.Workload) error {
	canary := canaryOf(w)
	if canary == "" {
		primary := workload.New(w.Kind)
		err := c.client.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: w.GetName() + primarySuffix}, primary)
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("looking for a Canary's copy of %s: %w", w, err)
		}
		canary = canaryOf(primary)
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

func canaryOf(object metav1.Object) string {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner != nil && owner.Kind == "Canary" && strings.HasPrefix(owner.APIVersion, "flagger.app/") {
		return owner.Name
	}
	return ""
}
