// Package canarypolicy decides how admission treats the user's objects that a Canary changes. Package canarytarget says
// what is recorded on them. The functions here make no API requests: they take the objects of a write, change the new
// one, and return the patch that does the same.
//
// target.go and service.go keep the fields that the Canary has set. status.go makes the target's status report the
// Canary's release. managers.go keeps server-side apply free of conflicts.
package canarypolicy

import (
	"cmp"
	"encoding/json"
	"fmt"

	"gomodules.xyz/jsonpatch/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"refit.dev/services/injector/internal/mutation"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/canarytarget"
	"refit.dev/shared/fieldmanagers"
	"refit.dev/shared/podconfig"
	"refit.dev/shared/workload"
)

// TargetWrite is a user's update of a Canary's target.
type TargetWrite struct {
	Old, Next workload.Workload
	DryRun    bool
}

// Target keeps a target's number of pods as the Canary has set it, and notes the replicas that the user asks for.
// Without that, applying the manifest again would start pods of a rejected revision, or take pods from a canary that
// has traffic. It reports whether the write may be a new release.
func Target(w TargetWrite) (patch mutation.Patch, released bool) {
	replicas, release := canarytarget.Replicas(w.Old), canarytarget.ReleaseOf(w.Old)
	switch next := w.Next.Object.(type) {
	case *appsv1.Deployment:
		asked := askedReplicas(w.Old, next)
		keepReplicas(&patch, next, int32(w.Old.Replicas))
		// Tools should wait until the primary has the new size.
		if asked > 0 && asked != replicas && release.State == canarytarget.Served {
			release.State = canarytarget.Pending
		}
		replicas = cmp.Or(asked, replicas)
	case *appsv1.DaemonSet:
		_, parked := w.Old.Template.Spec.NodeSelector[flagger.ParkingLabel]
		setParked(&patch, next, parked)
	}

	released = w.mayRelease()
	if released {
		release = canarytarget.Release{State: canarytarget.Pending}
	}
	markTarget(&patch, w.Next, w.Old.GetLabels()[refit.CanaryLabel], replicas, release)
	return patch, released
}

// mayRelease is true for a new template, and for any write of one that reads a ConfigMap or a Secret. Helm applies a
// changed config and then the unchanged target, and could read the target's status before canary-analyzer has seen the
// config. If none has changed, canary-analyzer ends the wait at once.
//
// A dry run is left out of that, or GitOps tools would always see a difference. So is a target that an operator
// controls, which may write it again after each change and so would never stop.
func (w TargetWrite) mayRelease() bool {
	configs := podconfig.ReferencesIn(&w.Next.Template.Spec)
	readsConfigs := len(configs.ConfigMaps)+len(configs.Secrets) > 0
	alreadyWaiting := canarytarget.ReleaseOf(w.Old).State == canarytarget.Pending
	applied := !w.DryRun && metav1.GetControllerOfNoCopy(w.Next) == nil
	return (readsConfigs && applied && !alreadyWaiting) || !equality.Semantic.DeepEqual(w.Old.Template, w.Next.Template)
}

// RecreatedTarget admits a target that is created again while its Canary's primary serves. It gets no pods until a run
// starts them.
func RecreatedTarget(next workload.Workload, canary *flagger.Canary) (patch mutation.Patch) {
	var replicas int32
	switch object := next.Object.(type) {
	case *appsv1.Deployment:
		// An autoscaled manifest has no replicas, which the API server has turned into 1. Its autoscaler may be created
		// only after it, and the primary must not shrink to one pod meanwhile.
		if next.Replicas != 1 || canary.Spec.AutoscalerRef == nil {
			replicas = int32(next.Replicas)
		}
		keepReplicas(&patch, object, 0)
	case *appsv1.DaemonSet:
		setParked(&patch, object, true)
	}
	markTarget(&patch, next, canary.Name, replicas, canarytarget.Release{State: canarytarget.Pending})
	return patch
}

// FormerTarget admits a workload that has a Canary's label although that Canary does not manage it, as after a restore
// from a backup. It removes the label, since nothing would act on the notes.
func FormerTarget(next workload.Workload) (patch mutation.Patch) {
	markTarget(&patch, next, "", 0, canarytarget.Release{})
	return patch
}

// askedReplicas returns the number of replicas that a write asks for, or zero if it says nothing of them. A write that
// asks for the number that the canary happens to have changes no field, and shows only in the records of the apply.
//
// A request for zero is not told apart from none. Manifests often have replicas: 0 so that they match a target between
// runs, and must not stop the primary.
func askedReplicas(old workload.Workload, next *appsv1.Deployment) int32 {
	replicas := ptr.Deref(next.Spec.Replicas, 1)
	lastApplied := next.Annotations[corev1.LastAppliedConfigAnnotation]
	var manifest appsv1.Deployment
	appliedClientSide := lastApplied != old.GetAnnotations()[corev1.LastAppliedConfigAnnotation] &&
		json.Unmarshal([]byte(lastApplied), &manifest) == nil && manifest.Spec.Replicas != nil
	// Every admitted write leaves the field with no manager, so one that it has now is this write's.
	appliedServerSide := fieldmanagers.AppliesSpecField(next.ManagedFields, "replicas")

	if replicas != int32(old.Replicas) || appliedClientSide || appliedServerSide {
		return replicas
	}
	return 0
}

// keepReplicas undoes a write's change of the replicas.
func keepReplicas(patch *mutation.Patch, next *appsv1.Deployment, kept int32) {
	if ptr.Deref(next.Spec.Replicas, 1) != kept {
		next.Spec.Replicas = &kept
		*patch = append(*patch, jsonpatch.NewOperation("add", "/spec/replicas", kept))
	}
	setManagers(patch, next, fieldmanagers.WithoutSpecField(next.ManagedFields, "replicas"))
}

// setParked adds or removes the node selector that leaves a DaemonSet with no pods.
func setParked(patch *mutation.Patch, next *appsv1.DaemonSet, parked bool) {
	const path = "/spec/template/spec/nodeSelector"
	selector := &next.Spec.Template.Spec.NodeSelector
	if parked {
		patch.SetKeys(path, selector, map[string]string{flagger.ParkingLabel: "true"})
	} else {
		patch.RemoveKey(path, *selector, flagger.ParkingLabel)
	}
}

// markTarget sets the label and the notes, whatever the request says. `kubectl replace` drops them, and
// `kubectl rollout undo` brings back old values.
func markTarget(
	patch *mutation.Patch,
	next workload.Workload,
	canary string,
	replicas int32,
	release canarytarget.Release,
) {
	var replicasText string
	if replicas > 0 {
		replicasText = fmt.Sprint(replicas)
	}
	setLabel(patch, next, refit.CanaryLabel, canary)
	setAnnotation(patch, next, canarytarget.ReplicasAnnotation, replicasText)
	setAnnotation(patch, next, canarytarget.ReleaseAnnotation, release.String())
}
