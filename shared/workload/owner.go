package workload

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// OwnerOf names the Deployment, StatefulSet or DaemonSet that a pod belongs to, if any.
//
// A Deployment names each ReplicaSet "<deployment>-<pod-template-hash>", so the Deployment's name is derived from the
// ReplicaSet's. That spares the injector a cache of every ReplicaSet in the cluster.
func OwnerOf(pod metav1.Object) (refit.TargetReference, bool) {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.APIVersion != appsv1.SchemeGroupVersion.String() {
		return refit.TargetReference{}, false
	}
	if owner.Kind != "ReplicaSet" {
		return refit.TargetReference{Kind: owner.Kind, Name: owner.Name}, owner.Kind == StatefulSet || owner.Kind == DaemonSet
	}
	name, found := strings.CutSuffix(owner.Name, "-"+pod.GetLabels()[appsv1.DefaultDeploymentUniqueLabelKey])
	return refit.TargetReference{Kind: Deployment, Name: name}, found
}

// Owns reports whether a reference names the workload that a pod belongs to.
func Owns(ref refit.TargetReference, pod metav1.Object) bool {
	owner, found := OwnerOf(pod)
	return found && owner.Kind == ref.Kind && owner.Name == ref.Name
}

// OwningCanary returns the name of the Canary whose primary this workload is, or "". The Canary may be served by Refit
// or by Flagger.
func OwningCanary(workload metav1.Object) string {
	owner := metav1.GetControllerOfNoCopy(workload)
	if owner != nil && owner.Kind == "Canary" && strings.HasPrefix(owner.APIVersion, "flagger.app/") {
		return owner.Name
	}
	return ""
}
