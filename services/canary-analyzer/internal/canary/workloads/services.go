package workloads

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"refit.dev/services/canary-analyzer/internal/canary/frozen"
	"refit.dev/services/canary-analyzer/internal/canary/services"
	"refit.dev/services/canary-analyzer/internal/canary/stages"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// serviceArms are a Service that describes the new version, and its copies. Their pods are the user's to run.
type serviceArms struct {
	Access
	target, made          corev1.Service
	hasTarget, hasPrimary bool
}

func readServices(ctx context.Context, access Access) (Arms, error) {
	s := &serviceArms{Access: access}
	var targetErr, primaryErr error
	s.hasTarget, targetErr = s.get(ctx, s.Canary.Spec.TargetRef.Name, &s.target)
	s.hasPrimary, primaryErr = s.get(ctx, s.Canary.PrimaryService(), &s.made)
	if err := errors.Join(targetErr, primaryErr); err != nil || !s.hasPrimary {
		return s, err
	}
	return s, s.claim(&s.made)
}

// Describe takes each side for one ready pod. The caller counts the pods of one that has a selector.
func (s *serviceArms) Describe(snapshot *stages.Snapshot, stable string) {
	one := stages.Pods{Exists: true, Observed: true, Wanted: 1, Total: 1, Updated: 1, Available: 1}
	if snapshot.Guarded = true; s.hasTarget {
		snapshot.Target = one
	}
	if s.hasPrimary {
		snapshot.Primary, snapshot.PrimaryRevision = one, revisionOf(&s.made, stable)
		snapshot.PrimaryInherited = s.made.Annotations[refit.RevisionAnnotation] == ""
	}
}

func (s *serviceArms) Live(context.Context) (frozen.Revision, error) {
	if !s.hasTarget {
		return frozen.Revision{}, s.missing()
	}
	return frozen.OfService(&s.target), nil
}

func (s *serviceArms) Source(context.Context) (frozen.Revision, bool, error) {
	return frozen.OfService(&s.made), s.hasPrimary && s.hasTarget, nil
}

func (s *serviceArms) Selectors() (canary, stable labels.Selector) {
	of := func(service *corev1.Service) labels.Selector {
		if len(service.Spec.Selector) == 0 {
			return nil
		}
		return labels.SelectorFromSet(service.Spec.Selector)
	}
	return of(&s.target), of(&s.made)
}

func (s *serviceArms) Prepare(ctx context.Context, plan stages.Plan, revisions Revisions) error {
	stable, err := revisions(plan.Primary)
	if err != nil {
		return err
	}
	trial, err := revisions(plan.Trial)
	if err != nil {
		trial = stable
	}
	spec := &s.Canary.Spec.Service
	adopted := s.hasPrimary && s.made.Annotations[refit.RevisionAnnotation] == "" &&
		plan.Primary == s.Canary.Status.LastPromotedSpec
	canary := services.Wanted{
		Name:     s.Canary.CanaryService(),
		Spec:     *trial.Service,
		Metadata: ptr.Deref(spec.Canary, flagger.Metadata{}),
		Adopted:  adopted,
		Copy:     true,
	}
	made := services.Wanted{
		Name:     s.Canary.PrimaryService(),
		Spec:     *stable.Service,
		Metadata: ptr.Deref(spec.Primary, flagger.Metadata{}),
		Adopted:  adopted,
		Copy:     true,
	}
	if !adopted {
		made.Metadata.Annotations = labels.Merge(
			made.Metadata.Annotations,
			labels.Set{refit.RevisionAnnotation: plan.Primary},
		)
	}
	return errors.Join(s.keeper().Ensure(ctx, canary), s.keeper().Ensure(ctx, made))
}

func (*serviceArms) Size(context.Context, stages.Plan) error { return nil }
