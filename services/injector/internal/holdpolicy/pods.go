package holdpolicy

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/workload"
)

// HeldWorkload is a held StatefulSet or DaemonSet.
type HeldWorkload struct {
	workload.Workload
	Record  hold.Hold
	History workload.History
	// Stable is the template of Record.Stable, or nil if that is not known.
	Stable *corev1.PodTemplateSpec
}

// Admits reports whether a pod may be created as the workload's controller made it. If not, it has to be rewritten to
// the stable revision.
func (s HeldWorkload) Admits(pod *corev1.Pod) bool {
	hash := pod.Labels[appsv1.ControllerRevisionHashLabelKey]
	switch {
	case s.Record.Stable == hold.Revision{}, s.BelowPartition(pod.Name):
		return true
	case slices.Contains(s.Record.Candidates, s.IdentityOf(pod)) && hash == s.History.HashOf(s.Template):
		return true
	default:
		return hash == s.stableHash()
	}
}

func (s HeldWorkload) stableHash() string {
	return cmp.Or(s.History.HashOf(s.Stable), s.Record.Stable.Hash, workload.PrunedHash)
}

// StablePod returns the pod that the workload's controller would have created in place of pod, from the stable
// revision.
func (s HeldWorkload) StablePod(pod *corev1.Pod) *corev1.Pod {
	stable := s.NewPod(s.Stable, s.IdentityOf(pod))
	stable.Labels = labels.Merge(stable.Labels, s.RevisionLabels(s.stableHash(), false))
	if name := s.Record.Stable.Name; name != "" {
		metav1.SetMetaDataAnnotation(&stable.ObjectMeta, refit.RevisionAnnotation, name)
	}
	return stable
}

// ProtectsFromDeletion reports whether the workload's controller must be refused the deletion of a pod. The controller
// may still delete pods that have failed or that the workload no longer wants. Any other deletion is for an update,
// which is Refit's to make. node is the node of a DaemonSet's pod, or nil if the node is gone.
func (s HeldWorkload) ProtectsFromDeletion(pod *corev1.Pod, node *corev1.Node) bool {
	if !isServing(pod) {
		return false
	}
	if s.Kind == workload.StatefulSet {
		index := s.Index(pod.Name)
		return index >= 0 && index < s.Replicas
	}
	// Keep the pod if either template wants it on this node. A template with a wrong nodeSelector must not remove pods
	// before a Gate has judged it.
	return node != nil && (workload.StaysOn(s.Template, node) || (s.Stable != nil && workload.StaysOn(s.Stable, node)))
}
