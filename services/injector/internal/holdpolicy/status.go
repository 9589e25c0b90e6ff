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

// Helm, kubectl, Argo CD and Flux all wait while a workload's status.observedGeneration is behind its generation.
// So admission keeps it behind during a hold. Otherwise a Gate's step that has reached every pod, as the first step
// of one replica does, would read as a finished rollout.

// failedReason is the only reason that kubectl, Helm and Argo CD take for a Deployment's failed rollout.
const failedReason = "ProgressDeadlineExceeded"

// Status answers a write to a managed workload's status.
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
		observed, failed = &object.Status.ObservedGeneration, failed && safeToReport(old, next)
		setStatefulSetStalled(&patch, previous, object, failed, stamp)
	case *appsv1.DaemonSet:
		observed, failed = &object.Status.ObservedGeneration, failed && safeToReport(old, next)
		previous, _ := old.Object.(*appsv1.DaemonSet)
		setDaemonSetStalled(&patch, previous, object, failed, stamp)
	}
	// The tools read a failure only from a status that is up to date.
	if held && !failed {
		mutation.Set(&patch, "/status/observedGeneration", observed, min(*observed, old.GetGeneration()-1))
	}
	return patch
}

// safeToReport reports whether a set's own counts show that its template is not out. `kubectl rollout status` and
// Helm's legacy wait read no conditions on these kinds, so only the counts keep them from reporting success.
func safeToReport(old, next workload.Workload) bool {
	// Without a rollingUpdate, they compare a StatefulSet's two revisions instead.
	set, isStatefulSet := next.Object.(*appsv1.StatefulSet)
	if isStatefulSet && set.Spec.UpdateStrategy.RollingUpdate == nil &&
		set.Status.CurrentRevision == set.Status.UpdateRevision {
		return false
	}
	return !old.Strategy.OnDelete && next.Status.Updated == 0 && next.Replicas > old.Strategy.Partition
}

const conditionsPath = "/status/conditions"

func setProgressing(patch *mutation.Patch, old, next *appsv1.Deployment, now metav1.Time) {
	isProgressing := func(c appsv1.DeploymentCondition) bool { return c.Type == appsv1.DeploymentProgressing }
	wanted := appsv1.DeploymentCondition{
		Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, LastUpdateTime: now, LastTransitionTime: now,
	}
	rollout := "InPlaceRollout " + old.Labels[refit.ManagedLabel]
	switch record, held := hold.Of(old); {
	case held && record.Failure != "":
		wanted.Status, wanted.Reason, wanted.Message = corev1.ConditionFalse, failedReason, record.Failure
	case held:
		wanted.Reason, wanted.Message = hold.HeldReason, rollout+" is rolling out this template."
	case slices.ContainsFunc(next.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return isProgressing(c) && (c.Reason == hold.HeldReason || c.Reason == failedReason)
	}):
		// The controller counts its deadline from the condition's time, which stood still during the hold.
		wanted.Reason, wanted.Message = "ReplicaSetUpdated", rollout+" has released the Deployment."
	default:
		return
	}
	// A new time would make every write a change, and each change makes the controller write again.
	if i := slices.IndexFunc(old.Status.Conditions, isProgressing); i >= 0 {
		if stored := old.Status.Conditions[i]; stored.Reason == wanted.Reason && stored.Message == wanted.Message {
			wanted = stored
		}
	}
	mutation.RemoveFunc(patch, conditionsPath, &next.Status.Conditions, isProgressing)
	mutation.Append(patch, conditionsPath, &next.Status.Conditions, wanted)
}

// keepCurrentRevision stops the controller from calling the template current once a Gate's step has reached every
// pod. `kubectl rollout status` would then take the StatefulSet for rolled out, even after a rejection.
func keepCurrentRevision(patch *mutation.Patch, old, next *appsv1.StatefulSet) {
	record, held := hold.Of(old)
	if held && old.Status.CurrentRevision != "" && record.Stable.Hash != next.Status.UpdateRevision {
		mutation.Set(patch, "/status/currentRevision", &next.Status.CurrentRevision, old.Status.CurrentRevision)
	}
}

// setStatefulSetStalled writes the condition by which Helm and Flux know that any kind of object has failed.
// See https://github.com/kubernetes-sigs/cli-utils/tree/master/pkg/kstatus#conditions.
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
