package workloads

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"refit.dev/services/canary-analyzer/internal/canary/frozen"
	"refit.dev/services/canary-analyzer/internal/canary/primary"
	"refit.dev/services/canary-analyzer/internal/canary/services"
	"refit.dev/services/canary-analyzer/internal/canary/stages"
	"refit.dev/services/canary-analyzer/internal/reference"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/workload"
)

// +kubebuilder:rbac:groups=apps,resources=deployments;daemonsets,verbs=get;list;watch;create;patch

// workloads are a Deployment or a DaemonSet, and its copy.
type workloads struct {
	Access
	target, made          workload.Workload
	hasTarget, hasPrimary bool
	identity              primary.Identity
	stable                string
}

func readWorkloads(ctx context.Context, access Access) (Arms, error) {
	if err := access.Writes.Check(ctx); err != nil {
		return nil, err
	}
	ref, w := access.Canary.Spec.TargetRef, &workloads{Access: access}
	target, made := workload.New(ref.Kind), workload.New(ref.Kind)
	var targetErr, primaryErr error
	w.hasTarget, targetErr = w.get(ctx, ref.Name, target)
	w.hasPrimary, primaryErr = w.get(ctx, ref.Name+flagger.PrimarySuffix, made)
	if err := errors.Join(targetErr, primaryErr); err != nil {
		return nil, err
	}
	w.target, w.made = workload.Of(target), workload.Of(made)
	if w.hasPrimary {
		if err := w.claim(made); err != nil {
			return nil, err
		}
	}
	if !w.hasTarget {
		return w, nil
	}
	_, held := hold.Of(target)
	set, ok := target.(*appsv1.DaemonSet)
	if ok && set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType && !held {
		return nil, reference.Unusable{
			Reason:  "StrategyNotSupported",
			Message: fmt.Sprintf("%s must have the RollingUpdate strategy.", w.target),
		}
	}
	if held && target.GetLabels()[refit.ManagedLabel] != "" {
		return nil, reference.Unusable{
			Reason: "TargetTaken",
			Message: fmt.Sprintf(
				"Waiting for InPlaceRollout %s to release %s.",
				target.GetLabels()[refit.ManagedLabel],
				w.target,
			),
		}
	}
	var err error
	w.identity, err = w.Rules.Identify(w.target)
	return w, err
}

func (w *workloads) Describe(snapshot *stages.Snapshot, stable string) {
	w.stable = stable
	snapshot.Target, snapshot.Primary = podsOf(w.target, w.hasTarget), podsOf(w.made, w.hasPrimary)
	snapshot.Guarded = w.target.GetLabels()[refit.ServingLabel] != ""
	if w.hasPrimary {
		snapshot.PrimaryRevision, snapshot.PrimaryInherited = revisionOf(w.made, stable), w.adopted()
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
		pods.Scales, pods.Stopped, pods.Available = true, w.Replicas == 0, object.Status.AvailableReplicas
		pods.Stuck = pods.Observed &&
			slices.ContainsFunc(object.Status.Conditions, func(condition appsv1.DeploymentCondition) bool {
				return condition.Type == appsv1.DeploymentProgressing && condition.Reason == "ProgressDeadlineExceeded"
			})
	case *appsv1.DaemonSet:
		_, pods.Stopped = w.Template.Spec.NodeSelector[flagger.ParkingLabel]
		pods.Available, pods.Total = object.Status.NumberAvailable, pods.Total+object.Status.NumberMisscheduled
	}
	return pods
}

func (w *workloads) Live(ctx context.Context) (frozen.Revision, error) {
	if !w.hasTarget {
		return frozen.Revision{}, w.missing()
	}
	checksums, err := w.Copies.Checksums(ctx, w.Canary.Namespace, &w.target.Template.Spec)
	if err == nil {
		err = w.Copies.Freeze(ctx, checksums)
	}
	return frozen.Revision{Template: primary.Unparked(w.target.Template), Configs: checksums}, err
}

func (w *workloads) Source(ctx context.Context) (frozen.Revision, bool, error) {
	if !w.hasPrimary || !w.hasTarget {
		return frozen.Revision{}, false, nil
	}
	template, copies := w.identity.Source(
		w.made.Template,
		primary.Unparked(w.target.Template),
		w.Rules,
		w.target.GetName(),
	)
	checksums, err := w.Copies.Adopt(ctx, copies)
	if err != nil {
		return frozen.Revision{}, false, err
	}
	// What the primary reads from the original is as new as it can be, and what is not tracked is no change.
	live, err := w.Copies.Checksums(ctx, w.Canary.Namespace, &template.Spec)
	if _, unusable := errors.AsType[reference.Unusable](err); unusable {
		return frozen.Revision{Template: template, Configs: checksums}, true, nil
	}
	for id := range live {
		live[id] = cmp.Or(checksums[id], live[id])
	}
	return frozen.Revision{Template: template, Configs: live}, true, err
}

func (w *workloads) Selectors() (canary, stable labels.Selector) {
	if !w.hasTarget {
		return nil, nil
	}
	canary, _ = metav1.LabelSelectorAsSelector(w.identity.Selector)
	stable, _ = metav1.LabelSelectorAsSelector(w.identity.PrimarySelector())
	return canary, stable
}

// adopted reports whether the primary is still as Flagger made it. Its Services stay so too.
func (w *workloads) adopted() bool {
	return w.hasPrimary && w.made.GetAnnotations()[refit.RevisionAnnotation] == ""
}

func (w *workloads) Prepare(ctx context.Context, plan stages.Plan, revisions Revisions) error {
	// Without its target, a Canary can only move the traffic.
	if !w.hasTarget {
		return nil
	}
	stable, err := revisions(plan.Primary)
	if err != nil {
		return err
	}
	if err := w.writePrimary(ctx, plan, stable); err != nil {
		return fmt.Errorf("writing the primary: %w", err)
	}
	trial, err := revisions(plan.Trial)
	if err != nil {
		trial = stable
	}
	spec, canary, keeper := &w.Canary.Spec.Service, w.Canary, w.keeper()
	ensure := func(name, suffix string, metadata *flagger.Metadata, from frozen.Revision) error {
		wanted := services.Wanted{Name: name, Metadata: ptr.Deref(metadata, flagger.Metadata{}), Adopted: w.adopted()}
		wanted.Spec = corev1.ServiceSpec{
			Selector: w.identity.Labels(suffix, w.adopted()),
			Ports:    services.Ports(spec, from.Template),
		}
		wanted.Metadata.Labels = labels.Merge(wanted.Metadata.Labels, labels.Set{w.identity.Key: name})
		return keeper.Ensure(ctx, wanted)
	}
	// A route may lead to the primary's Service for as long as that exists.
	suffix := flagger.PrimarySuffix
	if plan.Apex == stages.ToTarget {
		suffix = ""
	}
	err = errors.Join(
		ensure(canary.CanaryService(), "", spec.Canary, trial),
		ensure(canary.PrimaryService(), suffix, spec.Primary, stable),
	)
	if err != nil {
		return err
	}
	switch plan.Apex {
	case stages.ToPrimary:
		return ensure(canary.ServiceName(), flagger.PrimarySuffix, spec.Apex, stable)
	case stages.ToTarget:
		return keeper.HandBack(ctx, w.identity.Labels("", false))
	default:
		return nil
	}
}
