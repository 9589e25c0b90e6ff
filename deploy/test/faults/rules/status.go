package rules

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// checkStatus checks that a rollout's phase and conditions agree. If the status describes the workload's current
// generation, which current says, it also checks that Complete is true of the pods.
func (r *replay) checkStatus(rollout *rollout, current bool) {
	status := rollout.status
	if status.Phase == "" {
		return
	}
	if rollout.observed > rollout.generation {
		r.report(TrueStatus, "%s has observed generation %d of %d", rollout.kind, rollout.observed, rollout.generation)
	}
	for _, kind := range []string{refit.ConditionReady, refit.ConditionReconciling, refit.ConditionStalled} {
		if holds := meta.IsStatusConditionTrue(status.Conditions, kind); holds != (kind == conditionOf(status.Phase)) {
			r.report(TrueStatus, "%s is %s, and its condition %s is %t", rollout.kind, status.Phase, kind, holds)
		}
	}
	ready := meta.FindStatusCondition(status.Conditions, refit.ConditionReady)
	if ready == nil || (ready.Status != metav1.ConditionTrue && ready.Message == "") {
		r.report(TrueStatus, "%s is %s, and does not say why", rollout.kind, status.Phase)
	}
	if current && rollout.observed == rollout.generation && status.Phase == refit.PhaseComplete {
		r.checkDone(rollout)
	}
}

func conditionOf(phase refit.RolloutPhase) string {
	switch phase {
	case refit.PhaseComplete:
		return refit.ConditionReady
	case refit.PhaseProgressing, refit.PhaseRollingBack:
		return refit.ConditionReconciling
	default:
		return refit.ConditionStalled
	}
}

// checkDone checks that every pod of a Complete rollout is ready on the new images. It skips pods that have never
// been ready, since they may have been created after the status was computed.
func (r *replay) checkDone(rollout *rollout) {
	for _, p := range r.pods {
		if !p.served || p.DeletionTimestamp != nil {
			continue
		}
		for container, image := range rollout.images {
			if p.restartingFor(rollout) || !slices.Equal(rollout.working(p, container), []string{image}) {
				r.report(DoneIsSeen, "%s is Complete, and %s has not been seen ready on %s", rollout.kind, p.Name, image)
			}
		}
	}
}
