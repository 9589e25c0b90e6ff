package fleet

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/rollout"
	"refit.dev/shared/sidecarset"
)

// deletionTimeout bounds how long a deleted set waits for blocked pods to come off its candidate.
const deletionTimeout = 10 * time.Minute

// PodsByRevision counts the running pods on each of a set's revisions.
func PodsByRevision(set string, history []appsv1.ControllerRevision, pods []*corev1.Pod) map[string]int {
	revisions, counts := newRevisions(set, history), map[string]int{}
	for _, pod := range pods {
		if revision := revisions.member(pod, new(stampOf(pod, set))).Revision; revision != "" && podhealth.Active(pod) {
			counts[revision]++
		}
	}
	return counts
}

// commonestRevision returns the revision that most pods run, if a gated set is new. That is its stable one.
// Otherwise deleting a set and applying it again would ship what its Gate had rejected.
func commonestRevision(snapshot Snapshot, options sidecarset.Options) (commonest string) {
	if snapshot.Set.Status.StableRevision != "" || options.Gate == "" {
		return ""
	}
	counts := PodsByRevision(snapshot.Set.Name, snapshot.Revisions, snapshot.Pods)
	for _, revision := range snapshot.Revisions {
		if counts[revision.Name] > counts[commonest] {
			commonest = revision.Name
		}
	}
	return commonest
}

// NeedsFinalizer reports whether a Gate may let pods have a candidate, or they have yet to be taken off one.
func NeedsFinalizer(status refit.RolloutStatus) bool {
	return (rollout.Unproven(status) && !rollout.Rejected(status)) || status.Phase == refit.PhaseRollingBack
}

// CanRemoveFinalizer reports whether the set could be deleted now without leaving pods on an unproven revision.
func CanRemoveFinalizer(snapshot Snapshot, decision rollout.Decision) bool {
	if deleted := snapshot.Set.DeletionTimestamp; deleted != nil {
		// A pod may yet appear under a claim.
		return (decision.Withdrawn == 0 && decision.Status.Slots == nil) || !deleted.Add(deletionTimeout).After(snapshot.Now)
	}
	return !NeedsFinalizer(decision.Status)
}
