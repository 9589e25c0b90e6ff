// Package statefuldaemon moves the pods of a held StatefulSet or DaemonSet.
//
// The controllers of both kinds own their pods directly, and know a pod's revision only by its controller-revision-hash
// label. So an in-place update changes that label in the same patch. To replace a pod, Refit deletes it, and the hold
// tells admission which revision the next pod with that name, or on that node, gets.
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

// State describes the workload in the terms that all kinds share.
func (s Snapshot) State() target.State {
	record, held := hold.Of(s)
	hash := s.History.HashOf(s.Template)
	state := target.State{
		Workload:         s.Workload,
		Labels:           s.labels,
		HashPending:      hash == "",
		PreviousTemplate: s.History.Template(record.Stable.Hash),
		Unstarted:        s.unstarted(),
	}
	hasSurgePod := s.Strategy.Surges() && len(s.podsByIdentity()) < len(s.Pods)
	state.Replacing = len(record.Candidates) > 0 || hasSurgePod
	movable := 0
	for _, pod := range s.Pods {
		has := pod.Labels[appsv1.ControllerRevisionHashLabelKey]
		member := target.Pod{Pod: pod, Template: s.History.Template(has), Excluded: s.BelowPartition(pod.Name)}
		if s.Kind == workload.StatefulSet {
			member.Precedence = workload.Ordinal(pod.Name)
		}
		// When there is no hold, OnDelete means that the user chooses when each outdated pod is replaced.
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

// unstarted counts the missing pods that an OrderedReady StatefulSet will not create, because a pod with a lower
// ordinal is not ready.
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

// controllerCaughtUp reports whether the workload's status counts the pods as updated. It does not wait for terminating
// pods, which may never go away on a lost node.
func (s Snapshot) controllerCaughtUp(hash string, movable int) bool {
	if set, isStatefulSet := s.Object.(*appsv1.StatefulSet); isStatefulSet && set.Status.UpdateRevision != hash {
		return false
	}
	return int(s.Status.Updated) >= min(movable, int(s.Status.Pods))
}

// labels returns the revision labels for a pod with this template.
func (s Snapshot) labels(template *corev1.PodTemplateSpec) map[string]string {
	hash := s.History.HashOf(template)
	if hash == "" {
		hash = workload.PrunedHash
	}
	return s.RevisionLabels(hash, hash == s.History.HashOf(s.Template))
}
