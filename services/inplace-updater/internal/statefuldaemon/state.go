// Package statefuldaemon moves the pods of a held StatefulSet or DaemonSet.
//
// Both controllers own their pods directly, and tell what a pod runs by its revision label alone. So a pod that
// is updated in place gets that label in the same write. A pod is replaced by deleting it: the hold's record
// tells admission which revision the next pod with its name, or on its node, gets.
package statefuldaemon

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"refit.dev/services/inplace-updater/internal/target"
	"refit.dev/shared/hold"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/workload"
)

// Snapshot is a StatefulSet or DaemonSet, with its active pods and the revisions that its own controller keeps.
type Snapshot struct {
	workload.Workload
	History workload.History
	Pods    []*corev1.Pod
	// Nodes is needed only for a held DaemonSet that has no pods.
	Nodes []corev1.Node
}

// State describes the set.
func (s Snapshot) State() target.State {
	record, held := hold.Of(s)
	hash := s.History.HashOf(s.Template)
	state := target.State{
		Workload: s.Workload, Labels: s.labels, HashPending: hash == "", Replacing: len(record.Candidates) > 0,
		PreviousTemplate: s.History.Template(record.Stable.Hash), Unstarted: s.unstarted(),
	}
	state.Replacing = state.Replacing || (s.Strategy.Surges() && len(s.podsByIdentity()) < len(s.Pods))
	movable := 0
	for _, pod := range s.Pods {
		has := pod.Labels[appsv1.ControllerRevisionHashLabelKey]
		member := target.Pod{Pod: pod, Template: s.History.Template(has), Excluded: s.BelowPartition(pod.Name)}
		if s.Kind == workload.StatefulSet {
			member.Precedence = workload.Ordinal(pod.Name)
		}
		// Outside a hold, OnDelete means that the user chooses when each pod moves.
		member.Excluded = member.Excluded || (!held && s.Strategy.OnDelete && has != hash)
		state.Pods = append(state.Pods, member)
		if member.Excluded {
			continue
		}
		movable++
		state.Outdated = state.Outdated || has != hash
		if has != hash && state.PreviousTemplate == nil && podupdate.Available(pod, nil) {
			state.PreviousTemplate = member.Template
		}
	}
	state.ControllerCaughtUp = !state.Outdated && s.controllerCaughtUp(hash, movable)
	return state
}

// unstarted counts the missing pods that come after the first unready one, if the set starts its pods in order.
func (s Snapshot) unstarted() int {
	set, isStatefulSet := s.Object.(*appsv1.StatefulSet)
	if !isStatefulSet || set.Spec.PodManagementPolicy == appsv1.ParallelPodManagement {
		return 0
	}
	present, firstUnready := map[int]bool{}, s.Replicas
	for _, pod := range s.Pods {
		index := s.Index(pod.Name)
		present[index] = true
		if index >= 0 && !podupdate.Available(pod, nil) {
			firstUnready = min(firstUnready, index)
		}
	}
	missing := 0
	for index := firstUnready; index < s.Replicas; index++ {
		if !present[index] {
			missing++
		}
	}
	return missing
}

// podsByIdentity counts the pods that have each identity. Only a surging DaemonSet has two on purpose.
func (s Snapshot) podsByIdentity() map[string]int {
	counts := map[string]int{}
	for _, pod := range s.Pods {
		counts[s.IdentityOf(pod)]++
	}
	return counts
}

// controllerCaughtUp does not wait for pods that are being deleted, which may take for ever on a lost node.
func (s Snapshot) controllerCaughtUp(hash string, movable int) bool {
	if set, isStatefulSet := s.Object.(*appsv1.StatefulSet); isStatefulSet && set.Status.UpdateRevision != hash {
		return false
	}
	return int(s.Status.Updated) >= min(movable, int(s.Status.Pods))
}

func (s Snapshot) labels(template *corev1.PodTemplateSpec) map[string]string {
	hash := s.History.HashOf(template)
	if hash == "" {
		hash = workload.PrunedHash
	}
	return s.RevisionLabels(hash, hash == s.History.HashOf(s.Template))
}
