package harness

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/faults/rules"
	"refit.dev/deploy/test/scenarios/user"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// unfinished returns nil once the rollouts have ended as expected, and otherwise says what has yet to happen.
func (s *Scenario) unfinished(history rules.History) error {
	var left []error
	var rollouts int
	var described int64
	var workload client.Object
	var phase refit.RolloutPhase
	for _, object := range history.Now() {
		if object.GetDeletionTimestamp() != nil {
			left = append(left, fmt.Errorf("%s is being deleted", object.GetName()))
		}
		switch object := object.(type) {
		case *kruise.SidecarSet:
			status := object.Status
			rollouts++
			current := status.ObservedGeneration == object.Generation
			left = append(left, s.rolloutUnfinished("the SidecarSet", s.Sidecar, status.RolloutStatus, current,
				status.MatchedPods, status.ReadyPods))
		case *refit.InPlaceRollout:
			status := object.Status
			rollouts++
			described, phase = status.TargetGeneration, status.Phase
			current := status.ObservedGeneration == object.Generation
			left = append(left, s.rolloutUnfinished("the InPlaceRollout", s.App, status.RolloutStatus, current,
				status.Pods, status.ReadyPods))
		case *flagger.Canary:
			rollouts++
			left = append(left, s.canaryUnfinished(object.Status))
		case *appsv1.Deployment, *appsv1.StatefulSet, *appsv1.DaemonSet:
			workload = object
		case *policyv1.PodDisruptionBudget:
			left = append(left, s.budgetUnfinished(object.Status, history))
		case *corev1.Pod:
			if object.Labels[refit.PreflightLabel] != "" {
				left = append(left, fmt.Errorf("preflight pod %s is still there", object.Name))
			}
		}
	}
	if !s.Canary && (rollouts != 2 || workload == nil || described != workload.GetGeneration()) {
		left = append(left, errors.New("a rollout is missing, or has not seen its workload's latest change"))
	}
	if err := errors.Join(left...); err != nil {
		return err
	}
	if !s.Canary {
		return rules.CheckToolsAreTold(workload, phase)
	}
	for _, violation := range rules.JudgeDerived(history) {
		left = append(left, errors.New(violation.Detail))
	}
	return errors.Join(left...)
}

func (s *Scenario) rolloutUnfinished(
	kind string,
	changes bool,
	status refit.RolloutStatus,
	current bool,
	pods, ready int32,
) error {
	want := refit.PhaseComplete
	if s.edited && changes && !s.Good() {
		want = refit.PhaseRolledBack
	}
	switch {
	case !current:
		return fmt.Errorf("the status of %s is behind its spec", kind)
	case status.Phase != want:
		return fmt.Errorf("%s is %s, not %s: %s %v", kind, status.Phase, want, user.Message(status), status.BlockedPods)
	case pods != s.Pods || ready != s.Pods:
		return fmt.Errorf("%s has %d of %d pods ready, not %d", kind, ready, pods, s.Pods)
	default:
		return nil
	}
}

func (s *Scenario) canaryUnfinished(status flagger.CanaryStatus) error {
	want := flagger.Failed
	if !s.edited {
		want = flagger.Initialized
	} else if s.Tag == GoodTag {
		want = flagger.Succeeded
	}
	if status.Phase == want && status.Run != nil && status.Run.Stage == flagger.StageEnded {
		return nil
	}
	var message string
	for _, condition := range status.Conditions {
		if condition.Type == refit.ConditionReady {
			message = condition.Message
		}
	}
	return fmt.Errorf("the Canary is %s, and not at rest as %s: %s", status.Phase, want, message)
}

// budgetUnfinished returns nil once the PodDisruptionBudget is as it was before the change.
func (s *Scenario) budgetUnfinished(status policyv1.PodDisruptionBudgetStatus, history rules.History) error {
	allowed, reserved := s.Budget, slices.Sorted(maps.Keys(status.DisruptedPods))
	if s.RefitCountsBudget() {
		// Kubernetes allows no disruption in such a budget, and does not remove the entries of deleted pods.
		allowed = 0
		reserved = slices.DeleteFunc(reserved, func(name string) bool {
			return !slices.ContainsFunc(history.Now(), func(object client.Object) bool { return object.GetName() == name })
		})
	}
	if len(reserved) > 0 || status.DisruptionsAllowed != allowed {
		return fmt.Errorf("the budget allows %d disruptions, and has reserved %v", status.DisruptionsAllowed, reserved)
	}
	return nil
}
