package podupdate

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/shared/podhealth"
)

// Change is what takes a pod from one revision to another.
type Change struct {
	// Images holds the new images of long-running containers, by name.
	Images map[string]string
	// InitImages holds those of init containers that have finished, and do not run again.
	InitImages map[string]string
	// Resources holds the CPU and memory values that change, by the container's name.
	Resources         map[string]corev1.ResourceRequirements
	Labels            map[string]string
	Annotations       map[string]string
	RemoveLabels      []string
	RemoveAnnotations []string
	// Idle counts those of Images whose containers serve nothing now.
	Idle int
	// More is set if another change has to follow once this one is done.
	More bool
	// Batch is set on a change to a workload's own containers.
	Batch *Batch
}

// Touches reports whether the change does anything to a running container.
func (c Change) Touches() bool { return len(c.Images)+len(c.Resources) > 0 }

// Interrupts reports whether the change stops a container that serves, now or in a later batch.
func (c Change) Interrupts(pod *corev1.Pod) bool {
	for name, wanted := range c.Resources {
		if ResizeRestarts(Container(pod, name), wanted) {
			return true
		}
	}
	return len(c.Images) > c.Idle || (c.Batch != nil && c.More)
}

// Write is one write to a pod: a rollout's new record, and the change that goes with it, if any.
type Write struct {
	Owner  string
	Record Record
	Change Change
	// Upcoming is the change that a pod is being drained for.
	Upcoming Change

	state   Lifecycle
	stateAt time.Time
	// continues is set if the write is not the first of its update.
	continues bool
}

// Prepare is the write that takes a pod for an update, before anything in it changes. intent says
// where the pod is going and why; previous is the owner's record that it replaces.
func Prepare(owner string, previous, intent Record, now time.Time) Write {
	intent.At, intent.Draining = metav1.NewTime(now), true
	// These still describe the pod, and are needed again if the update is called off.
	intent.Generation, intent.Containers, intent.Resources = previous.Generation, previous.Containers, previous.Resources
	intent.Batched, intent.More = previous.Batched, previous.Batched && previous.More
	return Write{Owner: owner, Record: intent}
}

// Cancel is the write that gives back a prepared pod unchanged.
func Cancel(owner string, record Record) Write {
	record.Draining, record.Removing, record.Preparing, record.Revision = false, false, false, record.From
	return Write{Owner: owner, Record: record}
}

// Abandon is the write that closes a record whose owner will make no more.
func Abandon(owner string, record Record, now time.Time) Write {
	write := Write{Owner: owner, Record: record}
	if record.Draining {
		write = Cancel(owner, record)
	}
	// The hook may be unknown by now, so its owner is told to give the pod back in any case.
	if record.Hooked {
		write = write.Entering(Updated, now)
	}
	write.Record.Hooked, write.Record.More = false, false
	return write
}

// Apply is the write that makes the change.
func Apply(pod *corev1.Pod, owner string, previous, intent Record, change Change, now time.Time) Write {
	intent.At, intent.Draining, intent.Preparing = metav1.NewTime(now), false, false
	intent.Removing = false
	intent.More, intent.Resources, intent.Generation = change.More, change.Resources, pod.Generation
	if len(change.Images)+len(change.InitImages) > 0 {
		intent.Generation++
	}
	if len(change.Resources) > 0 {
		intent.Generation++
	}
	if intent.Batched = change.Batch != nil; intent.Batched {
		intent.Resources = previous.withUnmet(pod, change.Resources)
	}
	intent.Containers = nil
	// A resized container is watched too, since too little memory makes it crash.
	for name := range change.Resources {
		intent.Containers = intent.Containers.with(previous.previousContainer(pod, name, change))
	}
	for name := range change.Images {
		intent.Containers = intent.Containers.with(previous.previousContainer(pod, name, change))
	}
	return Write{Owner: owner, Record: intent, Change: change}
}

// previousContainer returns what a container is before the change that follows r.
func (r Record) previousContainer(pod *corev1.Pod, name string, change Change) PreviousContainer {
	// If the kubelet has yet to act on the previous change, the spec does not say what runs.
	if before := r.Containers.Of(name); before.Name != "" {
		if r.containerStage(pod, name) == Restarting || (change.Images[name] == "" && before.stillInStatus(pod, name)) {
			return before
		}
	}
	before := currentContainer(pod, name)
	before.Final = change.changesEnv(name) || OriginalImage(pod, name) != before.Image
	return before
}

// Continue is the write that makes a further change of the same update.
func Continue(pod *corev1.Pod, owner string, record Record, change Change, now time.Time) Write {
	write := Apply(pod, owner, record, record, change, now)
	write.Record.Containers = record.Containers.with(write.Record.Containers...)
	write.Record.Resources = merged(record.Resources, write.Record.Resources)
	write.continues = true
	return write
}

// Undoes reports whether change puts back every image that the kubelet has yet to act on.
func (r Record) Undoes(pod *corev1.Pod, change Change) bool {
	for _, before := range r.Containers {
		name := before.Name
		if r.containerStage(pod, name) != Restarting || Image(pod, name) == before.Image {
			continue
		}
		// New env needs a new container, and a change that beat the kubelet would leave the old one.
		if before.Final || change.changesEnv(name) || !sameTag(change.Images[name], before.Image) {
			return false
		}
	}
	return true
}

// sameTag allows for an admission policy that pinned the pod's image to a digest.
func sameTag(wanted, stored string) bool {
	return wanted != "" && (wanted == stored || strings.HasPrefix(stored, wanted+"@"))
}

func currentContainer(pod *corev1.Pod, name string) PreviousContainer {
	before := PreviousContainer{Name: name, Image: Image(pod, name)}
	if status := podhealth.ContainerStatus(pod, name); status != nil {
		before.ID, before.ImageID, before.Restarts = status.ContainerID, status.ImageID, status.RestartCount
	}
	return before
}
