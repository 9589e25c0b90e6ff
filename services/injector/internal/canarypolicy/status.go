package canarypolicy

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/services/injector/internal/holdpolicy"
	"refit.dev/services/injector/internal/mutation"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/canarytarget"
	"refit.dev/shared/workload"
)

const (
	conditionsPath = "/status/conditions"
	// promotedType is the type of a DaemonSet's condition. No tool reads it, so it does no harm if it outlasts Refit.
	promotedType = refit.ConditionPromoted
)

// Status admits a write to a target's status, and makes it report the Canary's release. A target's own pods say nothing
// about that: it has none after a promotion, and none after a rejection.
//
// Helm, kubectl, Argo CD and Flux all wait while status.observedGeneration is lower than the generation. So it is
// stored one too low until the release is out. canary-analyzer adds that one again: see canarytarget.Observed.
func Status(old, next workload.Workload, now time.Time) (patch mutation.Patch) {
	var release canarytarget.Release
	canary := old.GetLabels()[refit.CanaryLabel]
	if canary != "" {
		release = canarytarget.ReleaseOf(old)
	}
	message := cmp.Or(release.Message, "Waiting for Canary "+canary+" to give this change to its primary.")

	var observed *int64
	switch object := next.Object.(type) {
	case *appsv1.Deployment:
		observed = &object.Status.ObservedGeneration
		previous, _ := old.Object.(*appsv1.Deployment)
		setProgressing(&patch, previous, object, release.State, message, metav1.NewTime(now))
	case *appsv1.DaemonSet:
		observed = &object.Status.ObservedGeneration
		previous, _ := old.Object.(*appsv1.DaemonSet)
		setPromoted(&patch, previous, object, release.State, message, metav1.NewTime(now))
	default:
		return nil
	}

	// A controller sometimes sends back the status that it has read, in which the value is already too low.
	echoed := canarytarget.Lags(old.Object) && *observed == old.Status.ObservedGeneration
	if canarytarget.Lags(next.Object) && !echoed {
		mutation.Set(&patch, "/status/observedGeneration", observed, max(0, *observed-1))
	}
	return patch
}

// setProgressing replaces a Deployment's Progressing condition while its release is not out, and once more afterwards.
func setProgressing(
	patch *mutation.Patch,
	old, next *appsv1.Deployment,
	state canarytarget.State,
	message string,
	now metav1.Time,
) {
	wanted := appsv1.DeploymentCondition{
		Type:               appsv1.DeploymentProgressing,
		Status:             corev1.ConditionTrue,
		Message:            message,
		LastUpdateTime:     now,
		LastTransitionTime: now,
	}
	switch {
	case state == canarytarget.Rejected:
		wanted.Status = corev1.ConditionFalse
		wanted.Reason = holdpolicy.FailedReason
	case state == canarytarget.Pending:
		wanted.Reason = canarytarget.AwaitingReason
	case canarytarget.Lags(next):
		wanted.Reason = "ReplicaSetUpdated"
		wanted.Message = "The Canary's release has ended."
	default:
		return
	}
	holdpolicy.ReplaceProgressing(patch, old, next, wanted)
}

// setPromoted gives a DaemonSet a condition while its release is not out.
//
// Its observedGeneration stays too low after a rejection too, so tools wait until their timeouts. kubectl and Helm's
// legacy wait read no conditions on a DaemonSet, and would take one that wants no pods for rolled out.
func setPromoted(
	patch *mutation.Patch,
	old, next *appsv1.DaemonSet,
	state canarytarget.State,
	message string,
	now metav1.Time,
) {
	isOurs := func(condition appsv1.DaemonSetCondition) bool { return condition.Reason == canarytarget.AwaitingReason }
	mutation.RemoveFunc(patch, conditionsPath, &next.Status.Conditions, isOurs)
	if state == canarytarget.Served {
		return
	}
	if i := slices.IndexFunc(old.Status.Conditions, isOurs); i >= 0 {
		now = old.Status.Conditions[i].LastTransitionTime
	}
	mutation.Append(patch, conditionsPath, &next.Status.Conditions, appsv1.DaemonSetCondition{
		Type:               promotedType,
		Status:             corev1.ConditionFalse,
		Reason:             canarytarget.AwaitingReason,
		Message:            message,
		LastTransitionTime: now,
	})
}
