package workload

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// IdentityOf returns what a pod of a StatefulSet or DaemonSet shares with its replacement: the pod's own name in a
// StatefulSet, and its node's name in a DaemonSet.
func (w Workload) IdentityOf(pod *corev1.Pod) string {
	if w.Kind == DaemonSet {
		return NodeOf(pod)
	}
	return pod.Name
}

// Ordinal returns the number that ends the name of a StatefulSet's pod.
func Ordinal(podName string) int {
	ordinal, _ := strconv.Atoi(podName[strings.LastIndex(podName, "-")+1:])
	return ordinal
}

// Index returns a StatefulSet pod's ordinal, counted from spec.ordinals.start. The StatefulSet wants the pods whose
// index is from 0 to Replicas-1. For other kinds the index is 0.
func (w Workload) Index(podName string) int {
	set, isStatefulSet := w.Object.(*appsv1.StatefulSet)
	if !isStatefulSet {
		return 0
	}
	return Ordinal(podName) - int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
}

// BelowPartition reports whether the StatefulSet's rollingUpdate.partition excludes this pod from updates.
func (w Workload) BelowPartition(podName string) bool {
	return w.Strategy.Partition > 0 && w.Index(podName) < w.Strategy.Partition
}

// NewPod returns the pod that a StatefulSet's or DaemonSet's controller would send to the API server, if the
// workload had this template. identity is as IdentityOf returns it. The caller adds the RevisionLabels.
func (w Workload) NewPod(template *corev1.PodTemplateSpec, identity string) *corev1.Pod {
	pod := &corev1.Pod{Spec: *template.Spec.DeepCopy(), ObjectMeta: metav1.ObjectMeta{
		Namespace:       w.GetNamespace(),
		GenerateName:    w.GetName() + "-",
		Labels:          maps.Clone(template.Labels),
		Annotations:     maps.Clone(template.Annotations),
		Finalizers:      slices.Clone(template.Finalizers),
		OwnerReferences: []metav1.OwnerReference{w.ControllerReference()},
	}}
	switch set := w.Object.(type) {
	case *appsv1.StatefulSet:
		giveStatefulIdentity(pod, set, identity)
	case *appsv1.DaemonSet:
		pod.Spec.Tolerations = daemonTolerations(&pod.Spec)
		bindToNode(pod, identity)
	}
	return pod
}

// giveStatefulIdentity gives a pod the name, host name, labels and volume claims that the StatefulSet controller would.
// https://kubernetes.io/docs/concepts/workloads/controllers/statefulset/#pod-identity
func giveStatefulIdentity(pod *corev1.Pod, set *appsv1.StatefulSet, name string) {
	pod.Name = name
	pod.Spec.Hostname = name
	pod.Spec.Subdomain = set.Spec.ServiceName
	pod.Labels = labels.Merge(pod.Labels, labels.Set{
		appsv1.StatefulSetPodNameLabel: name,
		appsv1.PodIndexLabel:           strconv.Itoa(Ordinal(name)),
	})
	var claims []corev1.Volume
	for _, claim := range set.Spec.VolumeClaimTemplates {
		source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name + "-" + name}
		claims = append(
			claims,
			corev1.Volume{Name: claim.Name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}},
		)
		pod.Spec.Volumes = slices.DeleteFunc(
			pod.Spec.Volumes,
			func(volume corev1.Volume) bool { return volume.Name == claim.Name },
		)
	}
	pod.Spec.Volumes = append(claims, pod.Spec.Volumes...)
}
