package podupdate

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/shared/podhealth"
)

// Change is the difference between a pod and the revision that it should get.
type Change struct {
	// Images has the new images of long-running containers, by name.
	Images map[string]string
	// InitImages has the new images of init containers that have finished. Changing those restarts nothing.
	InitImages map[string]string
	// Resources has the CPU and memory values that change, by the container's name.
	Resources         map[string]corev1.ResourceRequirements
	Labels            map[string]string
	Annotations       map[string]string
	RemoveLabels      []string
	RemoveAnnotations []string
	// Idle counts the entries of Images that are for a hot upgrade's idle container, whose restart interrupts nothing.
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
	// continues is set if an earlier write has already changed the pod for the same update.
	continues bool
}

// Prepare returns the write that marks a pod as chosen for an update, and changes nothing else. The pod then waits for
// its lifecycle hook or its drain. intent is the new record so far, and previous is the record that it replaces.
func Prepare(owner string, previous, intent Record, now time.Time) Write {
	intent.At = metav1.NewTime(now)
	intent.Draining = true
	// The previous update's fields still describe the pod, and are needed again if this update is cancelled.
	intent.Generation = previous.Generation
	intent.Containers = previous.Containers
	intent.Resources = previous.Resources
	intent.Batched = previous.Batched
	intent.More = previous.Batched && previous.More
	return Write{Owner: owner, Record: intent}
}

// Cancel returns the write that reverses Prepare, so that the pod goes back into service unchanged.
func Cancel(owner string, record Record) Write {
	record.setWait(NotWaiting)
	record.Revision = record.From
	return Write{Owner: owner, Record: record}
}

// Abandon returns the write that closes the record of a rollout that will make no more writes, as when it is deleted.
// The pod would otherwise stay drained for ever.
func Abandon(owner string, record Record, now time.Time) Write {
	write := Write{Owner: owner, Record: record}
	if record.Draining {
		write = Cancel(owner, record)
	}
	// The hook's definition may be gone with the rollout, so its marks cannot be checked. The state Updated tells its
	// controller to put the pod back in service in any case.
	if record.Hooked {
		write = write.Entering(Updated, now)
	}
	write.Record.Hooked = false
	write.Record.More = false
	return write
}

// Apply returns the write that makes the change, and records what each changed container was before it. intent is the
// new record so far, and previous is the record that it replaces.
func Apply(pod *corev1.Pod, owner string, previous, intent Record, change Change, now time.Time) Write {
	intent.At = metav1.NewTime(now)
	intent.setWait(NotWaiting)
	intent.More = change.More
	intent.Resources = change.Resources
	// The patch and the resize are two writes to the pod's spec, and each raises its generation.
	intent.Generation = pod.Generation
	if len(change.Images)+len(change.InitImages) > 0 {
		intent.Generation++
	}
	if len(change.Resources) > 0 {
		intent.Generation++
	}
	intent.Batched = change.Batch != nil
	if intent.Batched {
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

// previousContainer describes the container that runs now, for the record of the change that follows r.
func (r Record) previousContainer(pod *corev1.Pod, name string, change Change) PreviousContainer {
	// If the kubelet has yet to act on r's change, the container from before that change is still the one that runs.
	if before := r.Containers.Of(name); before.Name != "" {
		if r.containerStage(pod, name) == Restarting || (change.Images[name] == "" && before.stillInStatus(pod, name)) {
			return before
		}
	}
	before := currentContainer(pod, name)
	before.Final = change.changesEnv(name) || OriginalImage(pod, name) != before.Image
	return before
}

// Continue returns the write that makes a further change of the same update, such as its next batch.
func Continue(pod *corev1.Pod, owner string, record Record, change Change, now time.Time) Write {
	write := Apply(pod, owner, record, record, change, now)
	write.Record.Containers = record.Containers.with(write.Record.Containers...)
	write.Record.Resources = merged(record.Resources, write.Record.Resources)
	write.continues = true
	return write
}

// Undoes reports whether change restores every image whose update the kubelet has yet to act on. Only such a change
// may be written before the kubelet has acted: after any other, the pod's status could not show which of the two
// images a new container runs.
func (r Record) Undoes(pod *corev1.Pod, change Change) bool {
	for _, before := range r.Containers {
		name := before.Name
		if r.containerStage(pod, name) != Restarting {
			continue
		}
		// The image is the old one, as after an undo. The kubelet may still be restarting the container for the update that
		// was undone, and those restarts would be taken for a new image's crashes.
		if Image(pod, name) == before.Image {
			if change.Images[name] != "" {
				return false
			}
			continue
		}
		// New env takes effect only in a new container. If the image were restored before the kubelet saw it change, no
		// container would restart.
		if before.Final || change.changesEnv(name) || !sameTag(change.Images[name], before.Image) {
			return false
		}
	}
	return true
}

// sameTag reports whether stored is the image wanted, perhaps pinned to a digest by an admission policy.
func sameTag(wanted, stored string) bool {
	return wanted != "" && (wanted == stored || strings.HasPrefix(stored, wanted+"@"))
}

func currentContainer(pod *corev1.Pod, name string) PreviousContainer {
	before := PreviousContainer{Name: name, Image: Image(pod, name)}
	if status := podhealth.ContainerStatus(pod, name); status != nil {
		before.ID = status.ContainerID
		before.ImageID = status.ImageID
		before.Restarts = status.RestartCount
	}
	return before
}
