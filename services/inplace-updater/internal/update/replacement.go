package update

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"refit.dev/services/inplace-updater/internal/configs"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podconfig"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout"
	"refit.dev/shared/workload"
)

// replaceSuffix is added to the revision name of a pod that has the workload's template, and has to be replaced all the
// same. The name then matches no revision that the rollout wants, so the engine treats the pod like any other outdated
// one, within the same disruption budgets.
const replaceSuffix = ".replace"

// replacement returns how the workload's pods are replaced, or nil if they must not be.
func (s snapshot) replacement() *rollout.Replacement {
	w := s.workload
	if s.rollout.Spec.Policy == refit.InPlaceOnly && !w.Replacing {
		return nil
	}
	replacement := &rollout.Replacement{
		Required: s.replacementRequired(), Recreate: w.Strategy.Recreate, OnDelete: w.Strategy.OnDelete,
		Terminating: w.Terminating, Unstarted: w.Unstarted, CreateRefused: w.TemplateRefused,
	}
	replacement.MaxSurge, replacement.MaxUnavailable = w.ReplacementLimits(&s.rollout.Spec)
	switch w.Kind {
	case workload.StatefulSet:
		replacement.Identity = rollout.Ordinals
	case workload.DaemonSet:
		replacement.Identity = rollout.Nodes
	}
	return replacement
}

// replacementRequired says why the whole change has to be made by replacing pods, or returns "".
func (s snapshot) replacementRequired() string {
	w := s.workload
	reason := cmp.Or(s.templateObstacle(cmp.Or(s.base, s.stable()), s.desired), s.templateObstacle(s.base, s.stable()))
	if reason != "" {
		return reason
	}
	switch {
	case w.Replacing:
		return rollout.ReplacementBegun
	// There is no pod to update in place. Waiting for one would block the very change that lets pods be created again.
	case len(w.Pods) == 0 && s.stable() != s.desired && (w.CreateFailure != "" || w.Kind != workload.Deployment):
		return "there is no pod to update in place"
	default:
		return ""
	}
}

// templateObstacle says why no pod could go from one revision to another in place, or returns "".
func (s snapshot) templateObstacle(from, to string) string {
	diff, known := s.diff(transition{from, to})
	if from == to || !known {
		return ""
	}
	// Ignore restarts while the workload has surplus pods. See downtimeObstacle.
	diff.Restarts = diff.Restarts && len(s.workload.Pods) <= s.workload.Replicas
	return cmp.Or(s.workload.Obstacle(diff, s.rollout), s.clusterObstacles[transition{from, to}], s.configObstacle(from))
}

// configObstacle says which ConfigMap has changed since the pods of a revision started, or returns "". An in-place
// update would give the new data only to the containers that it restarts, and a rollback could not put the old data
// back.
func (s snapshot) configObstacle(revision string) string {
	changed := configs.Changed(s.configs.Stable, s.configs.Digests)
	if previous := s.configs.Previous; previous != nil && previous.Revision == revision {
		changed = append(changed, configs.Changed(previous, s.configs.Digests)...)
	}
	if len(changed) == 0 || s.rollout.Spec.Policy == refit.InPlaceOnly {
		return ""
	}
	return "ConfigMap " + changed[0] + " has changed too"
}

// replacementReason says why the i-th pod has to be replaced although it has the workload's template, or returns "".
func (s snapshot) replacementReason(i int) string {
	pod := s.workload.Pods[i]
	if s.revisions[i] != s.desired || slices.Contains(s.rollout.Status.WithdrawnRevisions, s.desired) {
		return ""
	}
	if s.rollout.Spec.Policy != refit.InPlaceOnly && s.held() && s.resizeInfeasible(pod.Pod) {
		return "the node of pod " + pod.Name + " cannot grant its resize"
	}
	if s.desired != s.stable() {
		return ""
	}
	kept := s.copiesToKeep()
	stale := slices.DeleteFunc(podconfig.CopiesOf(pod.Pod), func(name string) bool { return slices.Contains(kept, name) })
	switch {
	// A pod that reads a copy would never see a later change to the ConfigMap itself.
	case len(stale) > 0:
		return "pod " + pod.Name + " reads " + strings.Join(stale, " and ") + ", a copy that is no longer needed"
	case pod.Misplaced && s.held():
		return "pod " + pod.Name + " was updated in place, and its ReplicaSet has another template"
	default:
		return ""
	}
}

// copiesToKeep names the copies of ConfigMaps that a stable pod may go on reading.
func (s snapshot) copiesToKeep() (names []string) {
	w := s.workload
	maxSurge, _ := w.ReplacementLimits(&s.rollout.Spec)
	lastPodGoesFirst := w.Replicas == 1 && maxSurge == 0
	if !w.Strategy.Recreate && !w.Strategy.OnDelete && !lastPodGoesFirst {
		return slices.Collect(maps.Values(configs.Copies(s.configs.Stable, s.configs.Digests, false)))
	}
	// Here replacing a pod is an outage, or is for the user to do. Leaving a copy that has the stable revision's data
	// is not worth that.
	for _, record := range ptr.Deref(s.configs.Stable, refit.Configs{}).ConfigMaps {
		names = append(names, record.Copy)
	}
	return names
}

// resizeInfeasible reports whether the kubelet has found the pod's node too small for its resize.
func (s snapshot) resizeInfeasible(pod *corev1.Pod) bool {
	if podhealth.Condition(pod, corev1.PodResizePending) == nil {
		return false
	}
	records, _ := podupdate.Read(pod)
	record := records[rollout.RecordOwner(s.ref.Kind, s.ref.Name)]
	// Wait until the update's record is closed. Until then the pod counts as unavailable, and would be removed with no
	// drain and regardless of disruption budgets.
	return !record.Hooked && record.ResizePending(pod) == corev1.PodReasonInfeasible
}

// needsDrain reports whether a pod has to leave its Services before it stops. A grace period in the spec asks for
// that even where no Service selects the pod, since something else may be sending it traffic.
func (s snapshot) needsDrain(pod *corev1.Pod) bool {
	if seconds := s.givenGrace(); seconds != nil {
		return *seconds > 0
	}
	return slices.ContainsFunc(
		s.services,
		func(selector labels.Selector) bool { return selector.Matches(labels.Set(pod.Labels)) },
	)
}

func (s snapshot) hookBlocks(pod *corev1.Pod) bool {
	return podupdate.HasAnyMark(ptr.Deref(s.rollout.Spec.Lifecycle, refit.Lifecycle{}).PreDelete, pod)
}
