package inject

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// How the API server's ServiceAccount plugin gives containers their token.
const (
	tokenPath         = "/var/run/secrets/kubernetes.io/serviceaccount"
	tokenVolumePrefix = "kube-api-access-"
)

// mountToken does for a sidecar what that plugin is about to. If the plugin changed the pod after
// injection, the API server would call the injector a second time.
func mountToken(container *corev1.Container, pod *corev1.Pod) {
	if volume := automounted(pod); volume != "" && !usesPath(container, tokenPath) {
		container.VolumeMounts = append(
			container.VolumeMounts,
			corev1.VolumeMount{Name: volume, ReadOnly: true, MountPath: tokenPath},
		)
	}
}

// automounted names the token's volume if it is sure that the plugin added it. An author may turn that off
// in the ServiceAccount and write such a volume in, to keep the token to one container. Field managers are
// recorded before admission, so one of them has that volume.
func automounted(pod *corev1.Pod) string {
	i := slices.IndexFunc(
		pod.Spec.Volumes,
		func(volume corev1.Volume) bool { return strings.HasPrefix(volume.Name, tokenVolumePrefix) },
	)
	wanted := pod.Spec.AutomountServiceAccountToken
	if i < 0 || len(pod.ManagedFields) == 0 || (wanted != nil && !*wanted) {
		return ""
	}
	name := pod.Spec.Volumes[i].Name
	authored := func(entry metav1.ManagedFieldsEntry) bool {
		return entry.FieldsV1 == nil || strings.Contains(entry.FieldsV1.String(), name)
	}
	// An earlier webhook may have given a token to only some containers.
	without := func(container corev1.Container) bool { return !usesPath(&container, tokenPath) }
	if slices.ContainsFunc(pod.ManagedFields, authored) || slices.ContainsFunc(pod.Spec.Containers, without) {
		return ""
	}
	return name
}
