// Package sidecarrevision works out which revision of a set a new pod gets.
package sidecarrevision

import (
	"hash/fnv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podcount"
	"refit.dev/shared/rollout"
)

// Choice is one of the revisions that a set can give.
type Choice string

// The choices.
const (
	Latest Choice = "latest"
	Stable Choice = "stable"
	Pinned Choice = "pinned"
)

// Choose picks the revision for a pod with these labels. Where chance decides, request is the dice.
func Choose(set *kruise.SidecarSet, pod labels.Set, request types.UID) Choice {
	switch {
	case pinned(set, pod, request):
		return Pinned
	case set.Status.StableRevision == "":
		return Latest
	// This does not wait for status to catch up with the spec: a gated edit is unproven from the moment
	// it is stored.
	case set.Annotations[refit.GateAnnotation] != "" || rollout.Rejected(set.Status.RolloutStatus) || set.Status.UndoneRevision != "":
		return Stable
	default:
		return Latest
	}
}

func pinned(set *kruise.SidecarSet, pod labels.Set, request types.UID) bool {
	pin, strategy := set.Spec.InjectionStrategy.Revision, &set.Spec.UpdateStrategy
	if pin == nil {
		return false
	}
	if pin.Policy != kruise.PinPartial || strategy.Paused {
		return true
	}
	if strategy.Selector != nil {
		if selector, err := metav1.LabelSelectorAsSelector(strategy.Selector); err != nil || !selector.Matches(pod) {
			return true
		}
	}
	if strategy.Partition == nil {
		return false
	}
	share, _ := podcount.Percent(*strategy.Partition)
	// With the set's name in it, two sets do not pin the same pods.
	hash := fnv.New32a()
	hash.Write([]byte(set.Name + "/" + string(request)))
	return int(hash.Sum32()%100) < share
}

// CandidateWithOpenSlot names the candidate that a new pod may take a slot for, or returns "".
func CandidateWithOpenSlot(set *kruise.SidecarSet) string {
	status := &set.Status
	if status.Slots == nil || status.Slots.Open <= 0 || status.ObservedGeneration != set.Generation ||
		status.Slots.Revision != status.CandidateRevision || !rollout.Unproven(status.RolloutStatus) || rollout.Rejected(status.RolloutStatus) {
		return ""
	}
	return status.Slots.Revision
}
