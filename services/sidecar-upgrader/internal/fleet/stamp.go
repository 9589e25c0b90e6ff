package fleet

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/memo"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/sidecarset"
)

// Stamps holds what one set has read off its pods, from pass to pass. It saves time and changes no result.
type Stamps = memo.Pods[stamp]

// stamp is what a pod says that it has from one set.
type stamp struct {
	// injected is set on a running pod with an injected container. An annotation alone, copied from
	// another pod, does not make a pod the set's.
	injected bool
	// hasHotSidecar is set if it has a hot sidecar, of any set.
	hasHotSidecar  bool
	revision, hash string
	sidecars       []string
}

func stampOf(pod *corev1.Pod, set string) stamp {
	all, _ := sidecarset.ReadStamps(pod, sidecarset.HashAnnotation)
	s := stamp{
		injected: podhealth.Active(pod) && (anyInjected(pod.Spec.Containers) || anyInjected(pod.Spec.InitContainers)),
		revision: memo.Shared(all[set].ControllerRevision), hash: memo.Shared(all[set].Hash), sidecars: all[set].SidecarList,
	}
	prefix := sidecarset.VersionAnnotation("")
	for key := range pod.Annotations {
		s.hasHotSidecar = s.hasHotSidecar || strings.HasPrefix(key, prefix)
	}
	return s
}

func anyInjected(containers []corev1.Container) bool {
	for i := range containers {
		if sidecarset.Injected(&containers[i]) {
			return true
		}
	}
	return false
}
