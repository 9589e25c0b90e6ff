package sidecarset

import (
	"encoding/json"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	kruise "refit.dev/shared/api/kruise/v1beta1"
)

// A hot upgrade replaces a sidecar with no gap in its service. The sidecar is injected as two containers: the active
// one runs the real image, and the idle one an empty image. An upgrade starts the new image in the idle container, and
// empties the old container once the new one is ready.
//
// At start-up each container reads its own version and its peer's from its environment. A version of 0 means that it is
// idle, and a peer's version of 0 that there is nothing to take over. Otherwise the higher version takes over.
// https://openkruise.io/docs/user-manuals/sidecarset
const (
	// WorkingAnnotation maps each hot sidecar of a pod to its active container.
	WorkingAnnotation = "kruise.io/sidecarset-working-hotupgrade-container"
	VersionEnv        = "SIDECARSET_VERSION"
	PeerVersionEnv    = "SIDECARSET_VERSION_ALT"
)

// Hot reports whether a sidecar has the upgrade type HotUpgrade.
func Hot(sidecar *kruise.SidecarContainer) bool {
	return sidecar.UpgradeStrategy.UpgradeType == kruise.HotUpgrade
}

// HotContainerNames returns the names of a hot sidecar's two containers. The first is active in a new pod.
func HotContainerNames(sidecar string) [2]string { return [2]string{sidecar + "-1", sidecar + "-2"} }

// ContainerNames returns the containers that a sidecar becomes in a pod.
func ContainerNames(sidecar *kruise.SidecarContainer) []string {
	if Hot(sidecar) {
		names := HotContainerNames(sidecar.Name)
		return names[:]
	}
	return []string{sidecar.Name}
}

// VersionAnnotation returns the pod annotation from which a hot sidecar's container reads VersionEnv.
func VersionAnnotation(container string) string { return "version.sidecarset.kruise.io/" + container }

// PeerVersionAnnotation returns the pod annotation from which a hot sidecar's container reads PeerVersionEnv.
func PeerVersionAnnotation(container string) string {
	return "versionalt.sidecarset.kruise.io/" + container
}

// Versions returns the four annotations that give a hot sidecar's two containers these versions.
func Versions(container string, version uint64, peer string, peerVersion uint64) map[string]string {
	own, other := strconv.FormatUint(version, 10), strconv.FormatUint(peerVersion, 10)
	return map[string]string{
		VersionAnnotation(container): own, PeerVersionAnnotation(container): other,
		VersionAnnotation(peer): other, PeerVersionAnnotation(peer): own,
	}
}

// Working is the content of WorkingAnnotation: the active container of each hot sidecar, from any SidecarSet.
type Working map[string]string

// ReadWorking parses WorkingAnnotation. The result is never nil.
func ReadWorking(pod *corev1.Pod) (Working, error) {
	return readMap[Working](pod, WorkingAnnotation)
}

// String returns the annotation's value.
func (w Working) String() string {
	// A map of strings always encodes.
	data, _ := json.Marshal(map[string]string(w))
	return string(data)
}

func readMap[M ~map[string]V, V any](pod *corev1.Pod, annotation string) (M, error) {
	var values M
	if text := pod.Annotations[annotation]; text != "" {
		if err := json.Unmarshal([]byte(text), &values); err != nil {
			return M{}, fmt.Errorf("annotation %s is not valid: %w", annotation, err)
		}
	}
	if values == nil {
		values = M{}
	}
	return values, nil
}
