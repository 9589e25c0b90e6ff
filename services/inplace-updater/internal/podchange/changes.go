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

// interruptedSuffix ends the revision of a pod whose update was broken off between two batches. No rollout wants
// such a revision, so the pod gets its turn again, with its budgets, hook and drain.
const interruptedSuffix = ".partly"

// Interrupted reports whether a revision's name is such a one. The history does not have it.
func Interrupted(revision string) bool { return strings.HasSuffix(revision, interruptedSuffix) }

// Changes compares revisions. It lives for one pass, and compares each pair once.
type Changes struct {
	template    func(revision string) *corev1.PodTemplateSpec
	options     Options
	comparisons map[[2]string]comparison
}

// Options are what a rollout and its workload have to say about changes.
type Options struct {
	Annotations templatediff.AnnotationRules
	Grace       time.Duration
	// Labels returns the labels by which the workload's own controller knows a pod to run a revision.
	Labels func(revision string) map[string]string
	// HalfWay holds those of a pod that has batches to come.
	HalfWay map[string]string
}

type comparison struct {
	diff     templatediff.Diff
	obstacle string
}

// NewChanges takes a function that returns a revision's template, or nil if there is no such revision.
func NewChanges(template func(revision string) *corev1.PodTemplateSpec, options Options) *Changes {
	return &Changes{template: template, options: options, comparisons: map[[2]string]comparison{}}
}

// Obstacle says why member cannot reach a revision in place, or returns "".
func (c *Changes) Obstacle(member rollout.Member, revision string) string {
	return c.work(member, revision).obstacle
}

// Change returns the first batch of what takes member to a revision.
func (c *Changes) Change(member rollout.Member, revision string, _ time.Time) (podupdate.Change, error) {
	return c.change(c.work(member, revision), revision), nil
}

// Unfinished reports whether pod has had some of its revision's batches, and not all.
func (c *Changes) Unfinished(pod *corev1.Pod) bool {
	unfinished := unfinishedOf(pod)
	return (unfinished.open || len(unfinished.batches) > 0) && !Interrupted(pod.Annotations[refit.RevisionAnnotation])
}

// FollowUp returns member's next batch, once the one before is ready.
func (c *Changes) FollowUp(member rollout.Member) (podupdate.Change, bool) {
	work := c.work(member, member.Revision)
	switch unfinished := unfinishedOf(member.Pod); {
	case unfinished.unreadable:
		return podupdate.Change{}, false
	case work.obstacle != "", !unfinished.open && len(work.containers) > 0:
		return podupdate.Change{
			Annotations: map[string]string{refit.RevisionAnnotation: member.Revision + interruptedSuffix},
		}, true
	default:
		change := c.change(work, member.Revision)
		return change, !change.More || len(change.Batch.Containers) > 0
	}
}

// EvictionObstacle rules out evictions: a workload replaces its own pods.
func (c *Changes) EvictionObstacle(rollout.Member, string) string {
	return "their workload has to replace them"
}

// NeedsNewPods is never so. It is about rationing a candidate among new pods, and a workload's are replaced instead.
func (c *Changes) NeedsNewPods(_, _ string) bool { return false }

// Pulls returns the images that member would need for a revision, in all its batches. A respelled one
// counts, since a registry may no longer answer to the digest.
func (c *Changes) Pulls(member rollout.Member, revision string) ([]preflight.Image, []corev1.LocalObjectReference) {
	var images []preflight.Image
	containers := c.work(member, revision).containers
	for _, name := range slices.Sorted(maps.Keys(containers)) {
		if image := containers[name].image; image != "" {
			images = append(images, preflight.Image{Name: image, Policy: podupdate.Container(member.Pod, name).ImagePullPolicy})
		}
	}
	return images, nil
}

func (c *Changes) change(work work, revision string) podupdate.Change {
	change := work.nextBatch()
	change.Batch.Whole.Revision, change.Batch.Whole.Seconds = revision, int32(c.options.Grace/time.Second)
	change.Annotations[refit.RevisionAnnotation] = revision
	if change.More {
		maps.Copy(change.Labels, c.options.HalfWay)
	} else if c.options.Labels != nil {
		maps.Copy(change.Labels, c.options.Labels(revision))
	}
	return change
}

func (c *Changes) work(member rollout.Member, revision string) work {
	origin, to := strings.TrimSuffix(member.Revision, interruptedSuffix), c.template(revision)
	if to == nil {
		return work{pod: member.Pod, obstacle: "ControllerRevision " + revision + " is missing"}
	}
	scope, unfinished := newScope(), unfinishedOf(member.Pod)
	if c.template(origin) != nil {
		comparison := c.compare(origin, revision)
		if comparison.obstacle != "" {
			return work{pod: member.Pod, obstacle: comparison.obstacle}
		}
		scope.addDiff(comparison.diff)
	}
	// The pod's revision is not in the history after its InPlaceRollout was deleted and made again.
	if c.template(origin) == nil || unfinished.lost() {
		scope.addTemplate(to, c.options.Annotations)
	}
	for _, batches := range unfinished.batches {
		scope.addBatch(batches, to, c.options.Annotations)
	}
	for _, record := range unfinished.records {
		// The pod got its revision in one write, and the resize that follows it was never made.
		if record.Batched && record.ResizeUnsent(member.Pod) {
			scope.addDiff(templatediff.Diff{Resources: record.Resources})
		}
	}
	return scope.work(member.Pod, to, unfinished)
}

func (c *Changes) compare(from, to string) comparison {
	key := [2]string{from, to}
	if known, seen := c.comparisons[key]; seen {
		return known
	}
	switch diff, err := templatediff.Between(c.template(from), c.template(to), c.options.Annotations); {
	case err != nil:
		c.comparisons[key] = comparison{obstacle: err.Error()}
	case !diff.InPlace():
		c.comparisons[key] = comparison{obstacle: diff.Obstacle() + " cannot change in a running pod"}
	default:
		c.comparisons[key] = comparison{diff: diff}
	}
	return c.comparisons[key]
}
