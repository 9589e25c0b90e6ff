// Package fleet describes a SidecarSet and its pods to the rollout engine, shared/rollout, and works out the patch that
// upgrades each pod. It makes no API requests.
//
// Start with Input. change.go has the patch for one pod, and hot.go adds hot upgrades to it. drain.go says which
// pods leave their Services first, and retirement.go takes a SidecarSet out of its pods.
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
	"refit.dev/shared/podhealth"
	"refit.dev/shared/podresize"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout"
	"refit.dev/shared/sidecarset"
	"refit.dev/shared/steering"
	"refit.dev/shared/telemetry"
)

// minAgeToEvict is how old a pod that missed its injection must be before it is evicted. Whatever made it miss may make
// its replacement miss too, and that must not become a fast loop of evictions.
const minAgeToEvict = 10 * time.Minute

// Snapshot is the state of one valid SidecarSet and its pods at one reconcile.
type Snapshot struct {
	Now time.Time
	Set *kruise.SidecarSet
	Ref refit.RolloutReference
	// Namespace is Refit's own, which has the Gates of SidecarSets.
	Namespace string
	// MinUptime applies unless the SidecarSet sets its own.
	MinUptime time.Duration
	// Resizes says which resizes the cluster allows.
	Resizes podresize.Support
	// Latest names the revision of the SidecarSet's spec.
	Latest string
	// Revisions is the SidecarSet's history, oldest first.
	Revisions []appsv1.ControllerRevision
	// Selection is set if Pods and Missing were looked for only among the pods that it names.
	Selection *rollout.Selection
	// Pods are the pods whose annotations say that they were injected from the SidecarSet, or detached by it.
	Pods []*corev1.Pod
	// Missing are the running pods that the SidecarSet selects and that lack its sidecars.
	Missing []*corev1.Pod
	// Namespaces has the labels of every namespace, by name.
	Namespaces map[string]labels.Set
	Neighbours Neighbours
	// Stamps may be nil.
	Stamps *Stamps
}

// Input describes a snapshot to the rollout engine. It also returns when to reconcile again even if nothing changes,
// or zero.
func Input(snapshot Snapshot) (rollout.Input, time.Time, error) {
	set, strategy := snapshot.Set, snapshot.Set.Spec.UpdateStrategy
	options, _ := sidecarset.OptionsOf(set)
	matcher, err := sidecarset.NewMatcher(&set.Spec)
	if err != nil {
		return rollout.Input{}, time.Time{}, err
	}
	upgrades, err := upgradeSelector(strategy, options)
	if err != nil {
		return rollout.Input{}, time.Time{}, err
	}
	stable := cmp.Or(set.Status.StableRevision, commonestRevision(snapshot, options))
	// Search the stable revision first. The hash leaves out volumes, so two revisions can share one, and a pod must not
	// be taken to have a candidate that it may lack.
	revisions := newRevisions(set.Name, snapshot.Revisions, stable, snapshot.Latest)
	revisions.resizes = snapshot.Resizes
	revisions.ungated = options.Gate == ""
	revisions.notUpdate = strategy.Type == kruise.NotUpdate
	revisions.exempt = sidecarset.ExemptNamespaces(snapshot.Namespace)
	input := rollout.Input{
		Ref:           snapshot.Ref,
		Generation:    set.Generation,
		Status:        set.Status.RolloutStatus,
		Desired:       snapshot.Latest,
		Changes:       revisions,
		InitialStable: stable,
		Selection:     snapshot.Selection,
		Read:          slices.Concat(snapshot.Pods, snapshot.Missing),
		Priority:      strategy.PriorityStrategy,
		Scatter:       strategy.ScatterStrategy,
		Seed:          telemetry.SeedOf(set.UID, set.Generation),
	}
	if options.Gate != "" {
		input.Gate = &refit.GateReference{Namespace: snapshot.Namespace, Name: options.Gate}
	}
	stamps := snapshot.Stamps.GetAll(snapshot.Pods, func(pod *corev1.Pod) stamp { return stampOf(pod, set.Name) })
	if snapshot.Selection == nil {
		snapshot.Stamps.Sweep()
	}
	input.Pods = podInfos(snapshot, stamps, revisions, matcher, upgrades)
	input.Detached = detachedPods(snapshot, stamps, revisions)
	retired := retiredRevision(snapshot, revisions)
	if retired != "" {
		addRetiredPods(&input, snapshot, retired)
	}
	setFinishingAside(&input)

	// An eviction helps only if the replacement is injected with the revision that is wanted, and not a pinned one.
	recreate := options.Recreate && sidecarset.Injects(set, options) && set.Spec.InjectionStrategy.Revision == nil
	var wake time.Time
	if recreate && set.Status.StableRevision == snapshot.Latest && retired == "" {
		wake = addNotInjectedPods(&input, snapshot, upgrades)
	}
	snapshot.Selection.Describe(input.Pods)
	total := input.Size()
	input.Limits = rollout.Limits{
		MaxUnavailable: max(1, podcount.Of(ptr.Deref(strategy.MaxUnavailable, intstr.FromInt32(1)), total)),
		Partition:      podcount.Partition(strategy.Partition, total),
		Paused:         strategy.Paused,
		Hook:           options.Hook,
		IgnoreBudgets:  options.IgnoreBudgets,
		Recreate:       recreate,
		Deadline:       options.ProgressDeadline,
		MinUptime:      ptr.Deref(options.MinUptime, snapshot.MinUptime),
		Confirmation:   takeoverConfirmation,
	}
	setDrain(&input, options, drains{Neighbours: snapshot.Neighbours, revisions: revisions})
	if set.DeletionTimestamp != nil {
		// A SidecarSet that is being deleted only rolls back.
		input.Desired = set.Status.StableRevision
		input.Limits.Paused = true
		wake = set.DeletionTimestamp.Add(deletionTimeout)
	} else {
		input.Undo = steering.PendingUndo(set.Annotations, set.Status.Undo, snapshot.Latest, snapshot.hasRevision)
	}
	return input, wake, nil
}

func (s Snapshot) hasRevision(name string) bool {
	return slices.ContainsFunc(s.Revisions, func(stored appsv1.ControllerRevision) bool { return stored.Name == name })
}

// podInfos returns the injected pods that the rollout is responsible for. upgrades selects those that may be upgraded.
func podInfos(
	snapshot Snapshot,
	stamps []*stamp,
	revisions *revisions,
	matcher sidecarset.Matcher,
	upgrades labels.Selector,
) []rollout.PodInfo {
	set := snapshot.Set
	all := make([]rollout.PodInfo, 0, len(snapshot.Pods))
	covered := make(map[string]bool, len(snapshot.Namespaces))
	for i, pod := range snapshot.Pods {
		stamp := stamps[i]
		if !stamp.injected || stamp.detachedBy != "" {
			continue
		}
		info := revisions.podInfo(pod, stamp)
		inNamespaces, known := covered[stamp.namespace]
		if !known {
			inNamespaces = matcher.Covers(snapshot.Namespaces[stamp.namespace])
			covered[stamp.namespace] = inNamespaces
		}
		selected := inNamespaces && stamp.selectedBy(matcher.Pods(), pod)
		// A pod that the SidecarSet no longer selects stays a member while it runs an unpromoted candidate or is being
		// updated, so that it is not left that way.
		if selected || rollout.MayRollBack(set.Status.RolloutStatus, info.Revision) || updateInProgress(pod, snapshot.Ref) {
			info.Excluded = !selected || !stamp.selectedBy(upgrades, pod) || stamp.runsToCompletion
			info.OutsideNamespaces = !inNamespaces
			all = append(all, info)
		}
	}
	return all
}

// detachedPods returns the running pods that the SidecarSet has detached. Those that another has detached are no
// longer this one's concern, since they are about to go.
func detachedPods(snapshot Snapshot, stamps []*stamp, revisions *revisions) (detached []rollout.PodInfo) {
	owner := rollout.RecordOwner(snapshot.Ref.Kind, snapshot.Ref.Name)
	for i, pod := range snapshot.Pods {
		if stamps[i].detachedBy == owner && podhealth.Active(pod) {
			detached = append(detached, revisions.podInfo(pod, stamps[i]))
		}
	}
	return detached
}

// setFinishingAside moves the pods that run to completion out of the pods that the rollout may change. One whose update
// an earlier version of Refit began stays until that update is over, or it would be left drained.
func setFinishingAside(input *rollout.Input) {
	input.Pods = slices.DeleteFunc(input.Pods, func(info rollout.PodInfo) bool {
		// podInfos has excluded each injected pod that runs to completion, so most pods need not be read.
		if (!info.Excluded && !info.NotInjected) || !podupdate.RunsToCompletion(info.Pod) {
			return false
		}
		if updateInProgress(info.Pod, input.Ref) {
			return false
		}
		if !info.NotInjected && !info.OutsideNamespaces {
			input.Finishing = append(input.Finishing, info)
		}
		return true
	})
}

func updateInProgress(pod *corev1.Pod, ref refit.RolloutReference) bool {
	records, _ := podupdate.Read(pod)
	return records[rollout.RecordOwner(ref.Kind, ref.Name)].Open()
}

// addNotInjectedPods adds the pods to evict because they lack the sidecars, and their replacements would have them. It
// returns when the next such pod will be old enough, or zero.
func addNotInjectedPods(input *rollout.Input, snapshot Snapshot, upgrades labels.Selector) (wake time.Time) {
	for _, pod := range snapshot.Missing {
		notInjected := rollout.PodInfo{Pod: pod, NotInjected: true}
		evictable := input.Changes.EvictionObstacle(notInjected, snapshot.Latest) == "" && podupdate.Replaceable(pod)
		if !evictable || !sidecarset.Selects(upgrades, pod) {
			continue
		}
		olderThanSet := !pod.CreationTimestamp.After(snapshot.Set.CreationTimestamp.Time)
		due := pod.CreationTimestamp.Add(minAgeToEvict)
		switch {
		case olderThanSet || !due.After(snapshot.Now):
			input.Pods = append(input.Pods, notInjected)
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
