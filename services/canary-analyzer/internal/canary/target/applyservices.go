package target

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"refit.dev/services/canary-analyzer/internal/canary/services"
	"refit.dev/services/canary-analyzer/internal/canary/stages"
	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// applyServices keeps the Canary's own Services, and points the user's at the primary or back at the target.
func (w *workloadPair) applyServices(
	ctx context.Context,
	plan stages.Plan,
	revisions planned,
	choices ServiceChoices,
) error {
	canary, spec, usersServices := w.Canary, w.Canary.Spec.Service, choices.Users
	spec.TargetPort = cmp.Or(choices.TargetPort, spec.TargetPort)
	primaryPods := services.Pods{Template: revisions.primary.Template, Latest: w.target.Template, Now: w.Now}
	canaryPods := services.Pods{Template: revisions.canary.Template, Latest: w.target.Template, Now: w.Now}

	// While the primary is updated it has pods of two revisions, and its Services have to select both.
	toPrimary := w.identity.PrimaryMatchLabels(revisions.stable.Template.Labels, revisions.primary.Template.Labels)
	toTarget := w.targetMatchLabels()
	if w.inherited() {
		toPrimary, toTarget = w.identity.Primary.MatchLabels, w.identity.Label("")
		if _, same := toPrimary[w.identity.Key]; same {
			toPrimary = labels.Set{w.identity.Key: toPrimary[w.identity.Key]}
		}
	}
	// When the traffic is handed back, a route may still lead to the primary's Service. That then selects the target's
	// pods too, so that deleting the primary loses no request.
	if plan.Apex == stages.ToTarget {
		toPrimary, primaryPods = toTarget, canaryPods
	}

	err := errors.Join(
		w.ensureService(ctx, &spec, canary.CanaryService(), spec.Canary, toTarget, canaryPods),
		w.ensureService(ctx, &spec, canary.PrimaryService(), spec.Primary, toPrimary, primaryPods),
	)
	switch {
	case err != nil || plan.Apex == stages.Untouched:
		return err
	case plan.Apex == stages.ToTarget:
		return w.Services.HandBack(ctx, w.targetMatchLabels(), canaryPods)
	case w.Services.UsersApex() != nil:
		usersServices = append(slices.Clone(usersServices), canary.ServiceName())
	default:
		err = w.ensureService(ctx, &spec, canary.ServiceName(), spec.Apex, toPrimary, primaryPods)
	}
	return errors.Join(err, w.Services.Redirect(ctx, usersServices, toPrimary, primaryPods))
}

// targetMatchLabels selects the target's pods. A target that was created again with another selector may match the
// primary's pods too, and all the labels of its template are then used.
func (w *workloadPair) targetMatchLabels() labels.Set {
	own := labels.Set(w.identity.Selector.MatchLabels)
	if w.hasPrimary && labels.SelectorFromSet(own).Matches(labels.Set(w.primary.Template.Labels)) {
		return w.target.Template.Labels
	}
	return own
}

func (w *workloadPair) ensureService(
	ctx context.Context,
	spec *flagger.Service,
	name string,
	metadata *flagger.Metadata,
	selector labels.Set,
	pods services.Pods,
) error {
	var usersPorts []corev1.ServicePort
	if apex := w.Services.UsersApex(); apex != nil {
		usersPorts, _ = pods.UsersPorts(apex)
	}
	wanted := services.Wanted{
		Name:      name,
		Metadata:  ptr.Deref(metadata, flagger.Metadata{}),
		Pods:      &pods,
		Inherited: w.inherited(),
	}
	wanted.Metadata.Labels = labels.Merge(wanted.Metadata.Labels, labels.Set{w.identity.Key: name})
	wanted.Spec.Ports = services.Ports(spec, usersPorts, pods.Template)
	wanted.Spec.Selector = selector
	return w.Services.Ensure(ctx, wanted)
}
