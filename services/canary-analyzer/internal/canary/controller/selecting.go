package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/canary-analyzer/internal/canary/derived"
	"refit.dev/services/canary-analyzer/internal/canary/selecting"
	"refit.dev/services/canary-analyzer/internal/canary/stages"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/validate"
)

// survey finds what has to follow the primary among the user's objects that select the target's pods.
func (r *reconciliation) survey(ctx context.Context) error {
	survey, found, err := r.newSurvey(ctx)
	if !found || err != nil {
		return err
	}
	status := &r.canary.Status
	if status.Selecting == nil && status.Run != nil && status.Run.Stage != flagger.StageCopying {
		// The primary has been serving without these objects, so they may be meant for the canary alone. Applying a
		// NetworkPolicy of that kind to the primary could cut it off.
		all, err := survey.Find()
		if err != nil {
			return err
		}
		survey.LeaveAlone = all.Followed
	} else if status.Selecting != nil {
		survey.LeaveAlone = status.Selecting.LeftAlone
	}
	r.snapshot.Selecting = &flagger.Selecting{LeftAlone: survey.LeaveAlone}
	if options, _ := validate.ParseCanaryOptions(r.canary); options.LeaveAlone != nil {
		survey.LeaveAlone = options.LeaveAlone
		r.snapshot.Selecting.LeftAlone = nil
	}

	findings, err := survey.Find()
	if err != nil {
		return err
	}
	r.findings, r.selectingObjects, r.serviceChoices.Users = &findings, survey.Objects, findings.Services
	unknownPort, err := r.checkTargetPort(ctx, survey)
	if err != nil {
		return err
	}
	lost := selecting.Without(slices.Concat(findings.NotKept, r.autoscalers.NotKept(), unknownPort), survey.LeaveAlone)
	if status.Run != nil && status.Run.Stage != flagger.StageCopying {
		r.snapshot.Selecting.NotKept = sentences(lost)
		return nil
	}
	return r.checkTakeover(ctx, survey, lost)
}

// newSurvey reports false if the Canary has no target with pods, or no revision yet.
func (r *reconciliation) newSurvey(ctx context.Context) (survey selecting.Survey, found bool, err error) {
	stable, err := r.storedRevision(cmp.Or(r.canary.Status.LastPromotedSpec, r.snapshot.TargetRevision))
	if err != nil {
		return survey, false, nil //nolint:nilerr // Carrying out the plan reports a missing revision.
	}
	survey = selecting.Survey{Canary: r.canary, Rules: r.options.rules, Services: r.services.Stored}
	survey.App, found = r.workloads.App(stable)
	if !found {
		return survey, false, nil
	}
	survey.Pods = func(selector *metav1.LabelSelector) ([]metav1.PartialObjectMetadata, error) {
		return r.listPodMetadata(ctx, selector)
	}

	var namespace corev1.Namespace
	if err := r.cache.Get(ctx, client.ObjectKey{Name: r.key.Namespace}, &namespace); err != nil {
		return survey, false, fmt.Errorf("reading the namespace: %w", err)
	}
	survey.NamespaceLabels = namespace.Labels
	survey.Objects, err = r.listServed(ctx, selecting.CopiedKinds())
	return survey, true, err
}

// checkTakeover adds to lost what else would stop working if the primary took the traffic, and reports it all.
func (r *reconciliation) checkTakeover(ctx context.Context, survey selecting.Survey, lost []selecting.NotKept) error {
	lost = append(lost, selecting.MissingContainers(r.canaryPods, r.primaryPods)...)
	// These lists are not cached, so they are made only until the primary exists.
	if r.canary.Status.Run == nil && !r.canary.Spec.Suspend {
		foreign, err := survey.FindForeign(
			func(kind schema.GroupKind, namespace string) ([]unstructured.Unstructured, error) {
				return r.listLive(ctx, kind, namespace)
			},
		)
		if err != nil {
			return err
		}
		lost = append(lost, foreign...)
	}

	lost = selecting.Without(lost, survey.LeaveAlone)
	if len(lost) > 0 {
		const format = "The primary takes no traffic yet. %s. To go on regardless, list that in the annotation %s."
		message := fmt.Sprintf(format, strings.Join(sentences(lost), ". "), refit.LeaveAloneAnnotation)
		r.snapshot.TakeoverProblem = stages.Problem{Reason: stages.ReasonNotKept, Message: message}
	}
	return nil
}

func sentences(lost []selecting.NotKept) (texts []string) {
	for _, each := range lost {
		texts = append(texts, each.String())
	}
	return texts
}

func (r *reconciliation) listPodMetadata(
	ctx context.Context,
	selector *metav1.LabelSelector,
) ([]metav1.PartialObjectMetadata, error) {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return nil, err
	}
	var pods metav1.PartialObjectMetadataList
	pods.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PodList"))
	err = r.live.List(ctx, &pods, client.InNamespace(r.key.Namespace), client.MatchingLabelsSelector{Selector: parsed})
	if err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	return pods.Items, nil
}

// listLive lists from the API server. A Refit that is confined to some namespaces sees only those.
func (r *reconciliation) listLive(
	ctx context.Context,
	kind schema.GroupKind,
	namespace string,
) (all []unstructured.Unstructured, err error) {
	served, found, err := r.kinds.find(kind, r.snapshot.Now)
	if !found {
		return nil, err
	}
	namespaces := []string{namespace}
	if namespace == metav1.NamespaceAll && r.scope.Confined() {
		namespaces = r.scope.Namespaces
	}
	for _, each := range namespaces {
		objects, err := derived.List(ctx, r.live, served, each)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}
