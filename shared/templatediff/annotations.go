package templatediff

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/launchorder"
	"refit.dev/shared/podupdate"
)

// AnnotationRules are an InPlaceRollout's additions to the built-in lists of annotations below. A key may end in *.
type AnnotationRules struct {
	// InPlace lists annotations that may change in a running pod.
	InPlace []string
	// Restart lists annotations whose change needs new pods. It wins over InPlace.
	Restart []string
}

// RulesOf returns an InPlaceRollout's rules.
func RulesOf(spec *refit.InPlaceRolloutSpec) AnnotationRules {
	return AnnotationRules{InPlace: spec.InPlaceAnnotations, Restart: spec.RestartAnnotations}
}

// allowInPlace reports whether patching an annotation onto a running pod is known to have its intended effect. For an
// unknown annotation the answer is no: many tools change one only so that pods are replaced, and a patch would leave
// those pods running on their old config.
func (r AnnotationRules) allowInPlace(key string, spec *corev1.PodSpec) bool {
	if matches(key, r.Restart...) || needsNewPods(key) {
		return false
	}
	return matches(key, r.InPlace...) || readFromRunningPods(key) || feedsEnv(key, spec)
}

// needsNewPods lists the annotations that are never changed in place, even under inPlaceAnnotations: ["*"].
func needsNewPods(key string) bool {
	return matches(key,
		// These change only so that pods are replaced.
		RestartedAtAnnotation, "checksum/*", "reloader.stakater.com/*", "vso.secrets.hashicorp.com/restartedAt",
		// The API server refuses a change to these, or has copied them into the spec.
		corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix+"*", corev1.MirrorPodAnnotationKey,
		"seccomp.security.alpha.kubernetes.io/pod", "container.seccomp.security.alpha.kubernetes.io/*",
		// These are read once, when the pod or its network is made.
		"kubernetes.io/ingress-bandwidth", "kubernetes.io/egress-bandwidth", "k8s.v1.cni.cncf.io/networks",
		launchorder.Annotation, refit.ResourcesAnnotationPrefix+"*",
		// Refit keeps the state of a pod's update in these, and a template must not overwrite that state.
		refit.UpdateStateAnnotation, refit.RevisionAnnotation, refit.ConfigCopiesAnnotation,
		podupdate.ImageAliasesAnnotation, podupdate.StateAnnotation, podupdate.GraceAnnotation,
	)
}

// RestartedAtAnnotation is what `kubectl rollout restart` changes.
const RestartedAtAnnotation = "kubectl.kubernetes.io/restartedAt"

// readFromRunningPods lists the annotations that tools read afresh from running pods, and those that only people read.
func readFromRunningPods(key string) bool {
	return matches(key,
		"prometheus.io/*",
		"kubectl.kubernetes.io/default-container", "kubectl.kubernetes.io/default-logs-container",
		"cluster-autoscaler.kubernetes.io/safe-to-evict", "karpenter.sh/do-not-disrupt", corev1.PodDeletionCost,
		"kubernetes.io/description", "kubernetes.io/change-cause",
	)
}

// feedsEnv reports whether a container reads the annotation into an environment variable. An in-place update restarts
// such a container, so the new value takes effect.
func feedsEnv(key string, spec *corev1.PodSpec) bool {
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		if slices.Contains(Reads(&container), Key{Name: key}) {
			return true
		}
	}
	return false
}
