package controller

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/canary-analyzer/internal/canary/selecting"
	"refit.dev/services/canary-analyzer/internal/canary/services"
)

// checkTargetPort finds a targetPort in the Canary's spec that no pod lists, as after a typing mistake. Given to the
// primary's Service, it would fail every request. So the Services keep the port that works, and the user is told.
func (r *reconciliation) checkTargetPort(ctx context.Context, survey selecting.Survey) ([]selecting.NotKept, error) {
	wanted, working, doubted := r.services.DoubtedTargetPort(survey.StableTemplate, survey.LatestTemplate)
	problem := []selecting.NotKept{{
		Object: "TargetPort/" + wanted.String(),
		Cause:  "is not among the ports of any container: correct spec.service.targetPort, or list the port there",
	}}
	if !doubted || len(selecting.Without(problem, survey.LeaveAlone)) == 0 {
		return nil, nil
	}

	// The port may be that of an injected sidecar, which no template has.
	selector := survey.PrimarySelector
	if !r.snapshot.Primary.Exists {
		selector = survey.TargetSelector
	}
	var pods corev1.PodList
	if err := r.live.List(ctx, &pods, client.InNamespace(r.key.Namespace), client.MatchingLabels(selector)); err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	for _, pod := range pods.Items {
		if services.Declares(&corev1.PodTemplateSpec{Spec: pod.Spec}, wanted) {
			return nil, nil
		}
	}
	r.serviceChoices.TargetPort = &working
	return problem, nil
}
