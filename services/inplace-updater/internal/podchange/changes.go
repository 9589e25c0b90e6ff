package podchange

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/preflight"
	"refit.dev/shared/rollout"
	"refit.dev/shared/templatediff"
)

// +kubebuilder:rbac:groups="",resources=pods/resize,verbs=patch

// interruptedSuffix is added to the revision name of a pod whose update stopped between two batches. The name then
// matches no revision that a rollout wants, so the pod is updated again from the start, with the usual disruption
// budgets, lifecycle hook and drain.
const interruptedSuffix = ".partly"

// Interrupted reports whether a pod's revision name marks an interrupted update. No ControllerRevision has such a name.
func Interrupted(revision string) bool { return strings.HasSuffix(revision, interruptedSuffix) }

// Changes tells the rollout engine how a workload's pods get from one revision to another. It lasts for one reconcile,
// and compares each pair of revisions only once.
type Changes struct {
	template    func(revision string) *corev1.PodTemplateSpec
	options     Options
	comparisons map[[2]string]comparison
}

// Options are the settings of the rollout and its workload that affect an in-place update.
type Options struct {
	Annotations templatediff.AnnotationRules
	Grace       time.Duration
	// Labels returns the labels by which the workload's own controller knows a pod to run a revision.
	Labels func(revision string) map[string]string
	// HalfWay has the revision labels for a pod that has batches to come.
	HalfWay map[string]string
}

// comparison is the difference between two revisions, or why that cannot be applied in place.
type comparison struct {
	diff     templatediff.Diff
	obstacle string
}

// NewChanges takes a function that returns a revision's template, or nil if there is no such revision.
func NewChanges(template func(revision string) *corev1.PodTemplateSpec, options Options) *Changes {
	return &Changes{template: template, options: options, comparisons: map[[2]string]comparison{}}
}

// Obstacle says why member cannot reach a revision in place, or returns "".
func (c *Changes) Obstacle(info rollout.PodInfo, revision string) string {
	return c.work(info, revision).obstacle
}

// Change returns the first batch of the update that takes member to a revision.
func (c *Changes) Change(info rollout.PodInfo, revision string, _ time.Time) (podupdate.Change, error) {
	return c.change(c.work(info, revision), revision), nil
}

// Unfinished reports whether pod has had some of its revision's batches, and not all.
func (c *Changes) Unfinished(pod *corev1.Pod) bool {
	left := unfinishedOf(pod)
	return (left.open || len(left.batches) > 0) && !Interrupted(pod.Annotations[refit.RevisionAnnotation])
}

// FollowUp returns member's next batch, once the one before is ready.
func (c *Changes) FollowUp(info rollout.PodInfo) (podupdate.Change, bool) {
	work := c.work(info, info.Revision)
	left := unfinishedOf(info.Pod)
	if left.unreadable {
		return podupdate.Change{}, false
	}
	// Containers still need changes although the update's record is closed, so the pod is no longer drained or counted
	// in any budget. Mark it as interrupted, and do not restart them now.
	closedEarly := !left.open && len(work.containers) > 0
	if work.obstacle != "" || closedEarly {
		interrupted := info.Revision + interruptedSuffix
		return podupdate.Change{Annotations: map[string]string{refit.RevisionAnnotation: interrupted}}, true
	}
	change := c.change(work, info.Revision)
	return change, !change.More || len(change.Batch.Containers) > 0
}

// EvictionObstacle always rules out an eviction. A workload's pods are replaced through target.Controls instead.
func (c *Changes) EvictionObstacle(rollout.PodInfo, string) string {
	return "their workload has to replace them"
}

// NeedsNewPods is always false. It tells the engine to give a candidate to new pods through slots, which only
// SidecarSets use.
func (c *Changes) NeedsNewPods(_, _ string) bool { return false }

// Pulls returns the images that member needs for a revision, in all its batches. An image that is only respelled counts
// too, since the registry may no longer serve its digest.
func (c *Changes) Pulls(info rollout.PodInfo, revision string) ([]preflight.Image, []corev1.LocalObjectReference) {
	var images []preflight.Image
	containers := c.work(info, revision).containers
	for _, name := range slices.Sorted(maps.Keys(containers)) {
		if image := containers[name].image; image != "" {
			images = append(images, preflight.Image{Name: image, Policy: podupdate.Container(info.Pod, name).ImagePullPolicy})
		}
	}
	return images, nil
}

func (c *Changes) change(work work, revision string) podupdate.Change {
	change := work.nextBatch()
	change.Batch.Whole.Revision = revision
	change.Batch.Whole.Seconds = int32(c.options.Grace / time.Second)
	change.Annotations[refit.RevisionAnnotation] = revision
	if change.More {
		maps.Copy(change.Labels, c.options.HalfWay)
	} else if c.options.Labels != nil {
		maps.Copy(change.Labels, c.options.Labels(revision))
	}
	return change
}

// work returns everything that has to change in a pod for it to run a revision.
func (c *Changes) work(info rollout.PodInfo, revision string) work {
	origin := strings.TrimSuffix(info.Revision, interruptedSuffix)
	to := c.template(revision)
	if to == nil {
		return work{pod: info.Pod, obstacle: "ControllerRevision " + revision + " is missing"}
	}
	scope, unfinished := newScope(), unfinishedOf(info.Pod)
	if c.template(origin) != nil {
		comparison := c.compare(origin, revision)
		if comparison.obstacle != "" {
			return work{pod: info.Pod, obstacle: comparison.obstacle}
		}
		scope.addDiff(comparison.diff)
	}
	// If it is not known what the pod has, compare every field. Its revision is missing from the history if the
	// InPlaceRollout was deleted and created again.
	if c.template(origin) == nil || unfinished.lost() {
		scope.addTemplate(to, c.options.Annotations)
	}
	for _, batches := range unfinished.batches {
		scope.addBatch(batches, to, c.options.Annotations)
	}
	for _, record := range unfinished.records {
		// A resize is a second request, after the patch that sets the pod's revision. Here that request was never made.
		if record.Batched && record.ResizeUnsent(info.Pod) {
			scope.addDiff(templatediff.Diff{Resources: record.Resources})
		}
	}
	return scope.work(info.Pod, to, unfinished)
}

func (c *Changes) compare(from, to string) comparison {
	key := [2]string{from, to}
	if known, seen := c.comparisons[key]; seen {
		return known
	}
	diff, err := templatediff.Between(c.template(from), c.template(to), c.options.Annotations)
	switch {
	case err != nil:
		c.comparisons[key] = comparison{obstacle: err.Error()}
	case !diff.InPlace():
		c.comparisons[key] = comparison{obstacle: diff.Obstacle() + " cannot change in a running pod"}
	default:
		c.comparisons[key] = comparison{diff: diff}
	}
	return c.comparisons[key]
}
