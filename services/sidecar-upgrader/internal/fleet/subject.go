// Package fleet describes a SidecarSet and its pods as a rollout.
package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podcount"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout"
	"refit.dev/shared/sidecarset"
	"refit.dev/shared/steering"
	"refit.dev/shared/telemetry"
)

// minAgeToEvict is how old a pod that should have been injected, and was not, must be before it is evicted.
// Whatever made it miss may make its replacement miss too, and that must not become a fast loop.
const minAgeToEvict = 10 * time.Minute

// Snapshot is what the cluster holds about one valid set.
type Snapshot struct {
	Now time.Time
	Set *kruise.SidecarSet
	Ref refit.RolloutReference
	// Namespace is Refit's own, where a set's Gate lives.
	Namespace string
	// Latest names the revision of the set's spec.
	Latest string
	// Revisions is the set's history, oldest first.
	Revisions []appsv1.ControllerRevision
	// Pods are those that say they were injected from the set.
	Pods []*corev1.Pod
	// Missing are the running pods that would be injected now, and were not.
	Missing []*corev1.Pod
	// Namespaces holds every namespace's labels.
	Namespaces map[string]labels.Set
	// Stamps may be nil.
	Stamps *Stamps
}

// Subject turns a snapshot into a rollout. It also returns when time alone will change that, or zero.
func Subject(snapshot Snapshot) (rollout.Subject, time.Time, error) {
	set, strategy := snapshot.Set, snapshot.Set.Spec.UpdateStrategy
	options, _ := sidecarset.OptionsOf(set)
	matcher, err := sidecarset.NewMatcher(&set.Spec)
	if err != nil {
		return rollout.Subject{}, time.Time{}, err
	}
	upgrades, err := upgradeSelector(strategy, options)
	if err != nil {
		return rollout.Subject{}, time.Time{}, err
	}
	stable := cmp.Or(set.Status.StableRevision, commonestRevision(snapshot, options))
	// Stable comes first: a hash leaves out volumes, so it cannot show a pod to have a newer candidate.
	revisions := newRevisions(set.Name, snapshot.Revisions, stable, snapshot.Latest)
	revisions.ungated, revisions.notUpdate = options.Gate == "", strategy.Type == kruise.NotUpdate
	revisions.exempt = sidecarset.ExemptNamespaces(snapshot.Namespace)
	subject := rollout.Subject{
		Ref:        snapshot.Ref,
		Generation: set.Generation,
		Status:     set.Status.RolloutStatus,
		Desired:    snapshot.Latest,
		Changes:    revisions,
		Incumbent:  stable,
		Priority:   strategy.PriorityStrategy,
		Scatter:    strategy.ScatterStrategy,
		Seed:       telemetry.SeedOf(set.UID, set.Generation),
		Members:    make([]rollout.Member, 0, len(snapshot.Pods)),
	}
	if options.Gate != "" {
		subject.Gate = &refit.GateReference{Namespace: snapshot.Namespace, Name: options.Gate}
	}
	for _, pod := range snapshot.Pods {
		stamp := snapshot.Stamps.Get(pod, func() stamp { return stampOf(pod, set.Name) })
		if !stamp.injected {
			continue
		}
		member, selected := revisions.member(pod, stamp), matcher.Matches(pod.Labels, snapshot.Namespaces[pod.Namespace])
		// A pod that the set has stopped selecting is not left half-way, or on a candidate that nobody judges.
		if selected || rollout.OnTrial(subject.Status, member.Revision) || updateInProgress(pod, snapshot.Ref) {
			member.Excluded = !selected || !upgrades.Matches(labels.Set(pod.Labels))
			member.Stray = !selected && !matcher.Covers(snapshot.Namespaces[pod.Namespace])
			subject.Members = append(subject.Members, member)
		}
	}
	// An eviction helps only if the replacement gets the revision that is wanted.
	recreate := options.Recreate && sidecarset.Injects(set, options) && set.Spec.InjectionStrategy.Revision == nil
	var wake time.Time
	if recreate && set.Status.StableRevision == snapshot.Latest {
		wake = addOutsiders(&subject, snapshot, upgrades)
	}
	total := subject.Size()
	subject.Limits = rollout.Limits{
		MaxUnavailable: max(1, podcount.Of(ptr.Deref(strategy.MaxUnavailable, intstr.FromInt32(1)), total)),
		Partition:      podcount.Partition(strategy.Partition, total),
		Paused:         strategy.Paused,
		Drain:          options.Drain != nil,
		Grace:          ptr.Deref(options.Drain, 0),
		Hook:           options.Hook,
		IgnoreBudgets:  options.IgnoreBudgets,
		Recreate:       recreate,
		Deadline:       options.ProgressDeadline,
		Confirmation:   takeoverConfirmation,
	}
	if set.DeletionTimestamp != nil {
		// Only rollbacks go on.
		subject.Desired, subject.Limits.Paused = set.Status.StableRevision, true
		wake = set.DeletionTimestamp.Add(deletionTimeout)
	} else {
		subject.Undo = steering.PendingUndo(set.Annotations, set.Status.Undo, snapshot.Latest, func(name string) bool {
			return slices.ContainsFunc(
				snapshot.Revisions,
				func(kept appsv1.ControllerRevision) bool { return kept.Name == name },
			)
		})
	}
	return subject, wake, nil
}

func updateInProgress(pod *corev1.Pod, ref refit.RolloutReference) bool {
	records, _ := podupdate.Read(pod)
	return records[rollout.RecordOwner(ref.Kind, ref.Name)].Open()
}

// addOutsiders adds the pods that lack the sidecars and whose replacements would have them. It returns
// when the next of the others is old enough.
func addOutsiders(subject *rollout.Subject, snapshot Snapshot, upgrades labels.Selector) (wake time.Time) {
	for _, pod := range snapshot.Missing {
		outsider := rollout.Member{Pod: pod, Outsider: true}
		switch due := pod.CreationTimestamp.Add(minAgeToEvict); {
		case subject.Changes.EvictionObstacle(outsider, snapshot.Latest) != "" || !podupdate.Replaceable(pod) || !upgrades.Matches(labels.Set(pod.Labels)):
		case !pod.CreationTimestamp.After(snapshot.Set.CreationTimestamp.Time) || !due.After(snapshot.Now):
			subject.Members = append(subject.Members, outsider)
		case wake.IsZero() || due.Before(wake):
			wake = due
		}
	}
	return wake
}

func upgradeSelector(strategy kruise.UpdateStrategy, options sidecarset.Options) (labels.Selector, error) {
	switch {
	case strategy.Type == kruise.NotUpdate || options.Disabled:
		return labels.Nothing(), nil
	case strategy.Selector == nil:
		return labels.Everything(), nil
	}
	selector, err := metav1.LabelSelectorAsSelector(strategy.Selector)
	if err != nil {
		return nil, fmt.Errorf("spec.updateStrategy.selector: %w", err)
	}
	return selector, nil
}
