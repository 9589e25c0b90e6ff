package podupdate

import (
	"encoding/json"
	"fmt"
	"hash/fnv"

	corev1 "k8s.io/api/core/v1"
)

// RuntimeMetaAnnotation is written by a node agent, such as OpenKruise's, where there is one. It gives the kubelet's
// hash of the spec that each container was started from.
// https://github.com/openkruise/kruise/blob/f6683a729278b782034a801952d00d14150b970f/apis/apps/pub/inplace_update.go
const RuntimeMetaAnnotation = kruisePrefix + "runtime-containers-meta"

type runtimeMeta struct {
	Containers []struct {
		Name   string `json:"name"`
		ID     string `json:"containerID"`
		Hashes struct {
			Plain uint64 `json:"plainHash"`
		} `json:"hashes"`
	} `json:"containers"`
}

// startedFrom reports whether RuntimeMetaAnnotation shows that the container in status was started from image. False
// proves nothing: the annotation may be out of date, and older kubelets hash more than the name and the image.
func startedFrom(pod *corev1.Pod, status *corev1.ContainerStatus, image string) bool {
	var meta runtimeMeta
	text := pod.Annotations[RuntimeMetaAnnotation]
	if text == "" || json.Unmarshal([]byte(text), &meta) != nil {
		return false
	}
	for _, container := range meta.Containers {
		if container.Name == status.Name && container.ID == status.ContainerID {
			return container.Hashes.Plain == kubeletHash(fmt.Appendf(nil, `{"image":%q,"name":%q}`, image, status.Name))
		}
	}
	return false
}

// kubeletHash hashes data as the kubelet's HashContainer does: it hashes a debug print of the bytes.
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/kubelet/container/helpers.go
func kubeletHash(data []byte) uint64 {
	hash := fnv.New32a()
	// Writing to a hash never fails.
	_, _ = fmt.Fprintf(hash, "([]uint8)%d", data)
	return uint64(hash.Sum32())
}
