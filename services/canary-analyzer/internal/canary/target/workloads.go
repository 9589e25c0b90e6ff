package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/canary-analyzer/internal/canary/primary"
	"refit.dev/services/canary-analyzer/internal/canary/stages"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/conditions"
	"refit.dev/shared/consistency"
	"refit.dev/shared/hold"
	"refit.dev/shared/workload"
)

// +kubebuilder:rbac:groups=apps,resources=deployments;daemonsets,verbs=get;list;watch;create;patch

// workloadPair is a Deployment or a DaemonSet, and the primary's copy of it.
type workloadPair struct {
	Access
	target, primary       workload.Workload
	hasTarget, hasPrimary bool
	identity              primary.Identity
	// primaryRevision is set by Describe.
	primaryRevision string
}

func readWorkloads(ctx context.Context, access Access) (Pair, error) {
	if err := access.Writes.Check(ctx); err != nil {
		return nil, err
	}
	w := &workloadPair{Access: access}
	ref := access.Canary.Spec.TargetRef
	targetObject, primaryObject := workload.New(ref.Kind), workload.New(ref.Kind)
	var targetErr, primaryErr error
	w.hasTarget, targetErr = w.get(ctx, ref.Name, targetObject)
	w.hasPrimary, primaryErr = w.get(ctx, ref.Name+flagger.PrimarySuffix, primaryObject)
	if err := errors.Join(targetErr, primaryErr); err != nil {
		return nil, err
	}
	w.target, w.primary = workload.Of(targetObject), workload.Of(primaryObject)

	if w.hasPrimary {
		if err := w.checkOwnership(primaryObject); err != nil {
			return nil, err
		}
	}
	if !w.hasTarget {
		return w, nil
	}
	if err := checkTarget(w.target); err != nil {
		return nil, err
	}
	var err error
	w.identity, err = w.Rules.Identify(w.target)
	return w, err
}

// checkTarget returns a StalledError for a workload that a Canary cannot run.
func checkTarget(object workload.Workload) error {
	_, held := hold.Of(object.Object)
	daemonSet, isDaemonSet := object.Object.(*appsv1.DaemonSet)
	// On a held DaemonSet, OnDelete is the hold's doing and not the user's.
	if isDaemonSet && daemonSet.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType && !held {
		return conditions.StalledError{
			Reason:  "StrategyNotSupported",
			Message: fmt.Sprintf("%s must have the RollingUpdate strategy.", object),
		}
	}
	if manager := object.GetLabels()[refit.ManagedLabel]; held && manager != "" {
		return conditions.StalledError{
			Reason:  "TargetTaken",
			Message: fmt.Sprintf("Waiting for InPlaceRollout %s to hand back %s.", manager, object),
		}
	}
	return nil
}

func (w *workloadPair) Describe(snapshot *stages.Snapshot, stable string) {
	snapshot.Target = podsOf(w.target, w.hasTarget)
	snapshot.Primary = podsOf(w.primary, w.hasPrimary)
	snapshot.TargetHeld = w.target.GetLabels()[refit.ServingLabel] != ""
	if w.hasPrimary {
		w.primaryRevision = cmp.Or(recordedRevision(w.primary), stable)
		snapshot.PrimaryRevision = w.primaryRevision
		snapshot.PrimaryInherited = w.inherited()
	}
	if deployment, ok := w.target.Object.(*appsv1.Deployment); ok {
		snapshot.Recreates = deployment.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType
	}
}

func podsOf(w workload.Workload, exists bool) stages.Pods {
	if !exists {
		return stages.Pods{}
	}
	pods := stages.Pods{
		Exists:   true,
		Observed: w.Status.Current,
		Wanted:   int32(w.Replicas),
		Total:    w.Status.Pods,
		Updated:  w.Status.Updated,
	}
	switch object := w.Object.(type) {
	case *appsv1.Deployment:
		pods.Scales = true
		pods.Stopped = w.Replicas == 0
		pods.Available = object.Status.AvailableReplicas
		pods.Stuck = pods.Observed && slices.ContainsFunc(object.Status.Conditions, isDeadlineExceeded)
	case *appsv1.DaemonSet:
		_, pods.Stopped = w.Template.Spec.NodeSelector[flagger.ParkingLabel]
		pods.Available = object.Status.NumberAvailable
		// Once a DaemonSet is stopped, the pods that it still has count as misscheduled.
		pods.Total += object.Status.NumberMisscheduled
	}
	return pods
}

// https://kubernetes.io/docs/concepts/workloads/controllers/deployment/#failed-deployment
func isDeadlineExceeded(condition appsv1.DeploymentCondition) bool {
	return condition.Type == appsv1.DeploymentProgressing && condition.Reason == "ProgressDeadlineExceeded"
}

// inherited reports whether the primary is still as Flagger made it. Its Services are then left so too.
func (w *workloadPair) inherited() bool { return w.hasPrimary && recordedRevision(w.primary) == "" }

// TargetRevision also copies the target's configs. They may have changed again by the time of the promotion, and the
// primary has to get the ones that were analysed.
func (w *workloadPair) TargetRevision(ctx context.Context) (primary.Revision, error) {
	if !w.hasTarget {
		return primary.Revision{}, w.targetNotFound()
	}
	checksums, err := w.Copies.Checksums(ctx, w.Canary.Namespace, &w.target.Template.Spec)
	if err != nil {
		return primary.Revision{}, err
	}
	if err := w.Copies.Ensure(ctx, checksums); err != nil {
		return primary.Revision{}, err
	}
	return primary.Revision{Template: primary.UsersTemplate(w.target.Template), Configs: checksums}, nil
}

func (w *workloadPair) InheritedRevision(ctx context.Context) (primary.Revision, bool, error) {
	if !w.hasPrimary || !w.hasTarget {
		return primary.Revision{}, false, nil
	}
	targetTemplate := primary.UsersTemplate(w.target.Template)
	template, copyNames := w.identity.SourceTemplate(w.primary.Template, targetTemplate, w.Rules, w.target.GetName())
	copied, err := w.Copies.Adopt(ctx, copyNames)
	if err != nil {
		return primary.Revision{}, false, err
	}
	// The revision lists exactly the configs that are tracked now, or it would differ from the target's and start a run.
	// A config that the primary reads from the original has the original's checksum.
	checksums, err := w.Copies.Checksums(ctx, w.Canary.Namespace, &template.Spec)
	if conditions.IsStalled(err) {
		return primary.Revision{Template: template, Configs: copied}, true, nil
	}
	for key := range checksums {
		checksums[key] = cmp.Or(copied[key], checksums[key])
	}
	return primary.Revision{Template: template, Configs: checksums}, true, err
}

func (w *workloadPair) Selectors() (canary, stable labels.Selector) {
	if !w.hasTarget {
		return nil, nil
	}
	// The API server has validated the target's selector.
	canary, _ = metav1.LabelSelectorAsSelector(w.identity.Selector)
	stable, _ = metav1.LabelSelectorAsSelector(w.identity.PrimarySelector())
	return canary, stable
}

// CheckFresh finds the writes that Access.Writes cannot know of: the previous leader's, and one that got no response.
// A stage that ended without seeing them could leave the target running after its run, or send traffic to pods that
// are being replaced.
func (w *workloadPair) CheckFresh(ctx context.Context, live client.Reader) error {
	ref := w.Canary.Spec.TargetRef
	cachedByName := map[string]client.Object{
		ref.Name:                         w.target.Object,
		ref.Name + flagger.PrimarySuffix: w.primary.Object,
	}
	for name, cached := range cachedByName {
		var stored metav1.PartialObjectMetadata
		stored.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(ref.Kind))
		err := live.Get(ctx, client.ObjectKey{Namespace: w.Canary.Namespace, Name: name}, &stored)
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading %s %s: %w", ref.Kind, name, err)
		}
		if stored.UID != cached.GetUID() || stored.Generation != cached.GetGeneration() {
			return consistency.ErrUnseen
		}
	}
	return nil
}
