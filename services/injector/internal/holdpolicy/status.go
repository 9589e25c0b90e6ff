package holdpolicy

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/services/injector/internal/mutation"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/workload"
)

// This file makes a held workload's status tell deployment tools how the rollout is going.
//
// Helm, kubectl, Argo CD and Flux all wait while status.observedGeneration is lower than the generation, so admission
// keeps it lower during a hold. Otherwise a Gate's step that covers every pod, as the first step of a single replica
// does, would look like a finished rollout.
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/staging/src/k8s.io/kubectl/pkg/polymorphichelpers/rollout_status.go

// FailedReason is the only reason by which kubectl, Helm and Argo CD recognise that a Deployment's rollout has failed.
const FailedReason = "ProgressDeadlineExceeded"

// Status admits a write to a managed workload's status.
func Status(old, next workload.Workload, now time.Time) (patch mutation.Patch) {
	record, held := hold.Of(old)
	stamp := metav1.NewTime(now)
	var observed *int64
	failed := held && record.Failure != ""
	switch object := next.Object.(type) {
	case *appsv1.Deployment:
		observed = &object.Status.ObservedGeneration
		previous, _ := old.Object.(*appsv1.Deployment)
		setProgressing(&patch, previous, object, stamp)
	case *appsv1.StatefulSet:
		previous, _ := old.Object.(*appsv1.StatefulSet)
		keepCurrentRevision(&patch, previous, object)
		observed = &object.Status.ObservedGeneration
		failed = failed && safeToReport(old, next)
		setStatefulSetStalled(&patch, previous, object, failed, stamp)
	case *appsv1.DaemonSet:
		observed = &object.Status.ObservedGeneration
		failed = failed && safeToReport(old, next)
		previous, _ := old.Object.(*appsv1.DaemonSet)
		setDaemonSetStalled(&patch, previous, object, failed, stamp)
	}
	// The tools ignore a status whose observedGeneration is old, so a failure is reported with the real one.
	if held && !failed {
		mutation.Set(&patch, "/status/observedGeneration", observed, min(*observed, old.GetGeneration()-1))
	}
	return patch
}

// safeToReport reports whether a StatefulSet's or DaemonSet's pod counts show that its template is not rolled out.
// `kubectl rollout status` and Helm's legacy wait read no conditions on these kinds. Once observedGeneration is
// current, only the counts keep them from reporting a failed rollout as a success.
func safeToReport(old, next workload.Workload) bool {
	// For a StatefulSet without a rollingUpdate, the tools compare currentRevision with updateRevision instead.
	set, isStatefulSet := next.Object.(*appsv1.StatefulSet)
	if isStatefulSet && set.Spec.UpdateStrategy.RollingUpdate == nil &&
		set.Status.CurrentRevision == set.Status.UpdateRevision {
		return false
	}
	return !old.Strategy.OnDelete && next.Status.Updated == 0 && next.Replicas > old.Strategy.Partition
}

const conditionsPath = "/status/conditions"

// setProgressing replaces a Deployment's Progressing condition during a hold, and once more after the hold is lifted.
func setProgressing(patch *mutation.Patch, old, next *appsv1.Deployment, now metav1.Time) {
	wanted := appsv1.DeploymentCondition{
		Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, LastUpdateTime: now, LastTransitionTime: now,
	}
	rollout := "InPlaceRollout " + old.Labels[refit.ManagedLabel]
	record, held := hold.Of(old)
	writtenDuringHold := func(c appsv1.DeploymentCondition) bool {
		return isProgressing(c) && (c.Reason == hold.HeldReason || c.Reason == FailedReason)
	}
	switch {
	case held && record.Failure != "":
		wanted.Status = corev1.ConditionFalse
		wanted.Reason = FailedReason
		wanted.Message = record.Failure
	case held:
		wanted.Reason = hold.HeldReason
		wanted.Message = rollout + " is rolling out this template."
	case slices.ContainsFunc(next.Status.Conditions, writtenDuringHold):
		// The Deployment controller counts progressDeadlineSeconds from this condition's time, which did not advance
		// during the hold. Without a new time, the deadline could pass at once.
		wanted.Reason = "ReplicaSetUpdated"
		wanted.Message = rollout + " has lifted its hold on the Deployment."
	default:
		return
	}
	ReplaceProgressing(patch, old, next, wanted)
}

func isProgressing(c appsv1.DeploymentCondition) bool { return c.Type == appsv1.DeploymentProgressing }

// ReplaceProgressing puts wanted in place of a Deployment's Progressing condition. It keeps the stored times if nothing
// else differs. New times would make every status write a change, and each change makes the Deployment controller write
// again.
func ReplaceProgressing(patch *mutation.Patch, old, next *appsv1.Deployment, wanted appsv1.DeploymentCondition) {
	if i := slices.IndexFunc(old.Status.Conditions, isProgressing); i >= 0 {
		if stored := old.Status.Conditions[i]; stored.Reason == wanted.Reason && stored.Message == wanted.Message {
			wanted = stored
		}
	}
	mutation.RemoveFunc(patch, conditionsPath, &next.Status.Conditions, isProgressing)
	mutation.Append(patch, conditionsPath, &next.Status.Conditions, wanted)
}

// keepCurrentRevision stops the StatefulSet controller from moving status.currentRevision to the candidate when a
// Gate's step has reached every pod. `kubectl rollout status` would then report success, even after a rejection.
func keepCurrentRevision(patch *mutation.Patch, old, next *appsv1.StatefulSet) {
	record, held := hold.Of(old)
	if held && old.Status.CurrentRevision != "" && record.Stable.Hash != next.Status.UpdateRevision {
		mutation.Set(patch, "/status/currentRevision", &next.Status.CurrentRevision, old.Status.CurrentRevision)
	}
}

// setStatefulSetStalled sets or removes the Stalled condition, by which Helm and Flux know that an object of any kind
// has failed.
// https://github.com/kubernetes-sigs/cli-utils/tree/master/pkg/kstatus#conditions
func setStatefulSetStalled(patch *mutation.Patch, old, next *appsv1.StatefulSet, failed bool, now metav1.Time) {
	isOurs := func(c appsv1.StatefulSetCondition) bool { return c.Reason == hold.FailedReason }
	mutation.RemoveFunc(patch, conditionsPath, &next.Status.Conditions, isOurs)
	if !failed {
		return
	}
	if i := slices.IndexFunc(old.Status.Conditions, isOurs); i >= 0 {
		now = old.Status.Conditions[i].LastTransitionTime
	}
	record, _ := hold.Of(old)
	mutation.Append(patch, conditionsPath, &next.Status.Conditions, appsv1.StatefulSetCondition{
		Type:               refit.ConditionStalled,
		Status:             corev1.ConditionTrue,
		Reason:             hold.FailedReason,
		Message:            record.Failure,
		LastTransitionTime: now,
	})
}

// setDaemonSetStalled does the same for a DaemonSet, whose conditions have a type of their own.
func setDaemonSetStalled(patch *mutation.Patch, old, next *appsv1.DaemonSet, failed bool, now metav1.Time) {
	isOurs := func(c appsv1.DaemonSetCondition) bool { return c.Reason == hold.FailedReason }
	mutation.RemoveFunc(patch, conditionsPath, &next.Status.Conditions, isOurs)
	if !failed {
		return
	}
	if i := slices.IndexFunc(old.Status.Conditions, isOurs); i >= 0 {
		now = old.Status.Conditions[i].LastTransitionTime
	}
	record, _ := hold.Of(old)
	mutation.Append(patch, conditionsPath, &next.Status.Conditions, appsv1.DaemonSetCondition{
		Type:               refit.ConditionStalled,
		Status:             corev1.ConditionTrue,
		Reason:             hold.FailedReason,
		Message:            record.Failure,
		LastTransitionTime: now,
	})
}
