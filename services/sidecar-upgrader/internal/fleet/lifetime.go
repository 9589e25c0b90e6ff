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

// deletionTimeout bounds how long a deleted SidecarSet waits for blocked pods to be rolled back from its candidate.
const deletionTimeout = 10 * time.Minute

// PodsByRevision counts the running pods on each of a SidecarSet's revisions.
func PodsByRevision(set string, history []appsv1.ControllerRevision, pods []*corev1.Pod) map[string]int {
	revisions := newRevisions(set, history)
	counts := map[string]int{}
	for _, pod := range pods {
		revision := revisions.podInfo(pod, new(stampOf(pod, set))).Revision
		if revision != "" && podhealth.Active(pod) {
			counts[revision]++
		}
	}
	return counts
}

// commonestRevision returns the revision that most pods run, if the SidecarSet is gated and has no stable revision yet.
// That revision becomes stable. If the spec did, then deleting a SidecarSet and applying it again would roll out what
// its Gate had rejected.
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

// NeedsFinalizer reports whether pods may have a candidate that was not promoted, and would have to be rolled back if
// the SidecarSet were deleted.
func NeedsFinalizer(status refit.RolloutStatus) bool {
	return (rollout.HasGatedCandidate(status) && !rollout.Rejected(status)) || status.Phase == refit.PhaseRollingBack
}

// CanRemoveFinalizer reports whether the SidecarSet could go now without leaving pods on a revision that was not
// promoted.
func CanRemoveFinalizer(snapshot Snapshot, decision rollout.Decision) bool {
	if deleted := snapshot.Set.DeletionTimestamp; deleted != nil {
		// While there are slots, a new pod may still appear with the candidate.
		rolledBack := decision.Withdrawn == 0 && decision.Status.Slots == nil
		timedOut := !deleted.Add(deletionTimeout).After(snapshot.Now)
		return rolledBack || timedOut
	}
	return !NeedsFinalizer(decision.Status)
}
