package podupdate

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Batch describes one part of a workload's update. Containers that have a launch order are updated in that order, with
// one Change for each batch of them.
type Batch struct {
	// Containers has the sorted names of the containers in this batch.
	Containers []string
	// Env has, by container, the labels and annotations that the container reads through the downward API. They change in
	// the same patch as the container.
	Env map[string]metav1.ObjectMeta
	// Aliased has the containers that get an alias of their present image, only to restart them. See ImageAlias.
	Aliased map[string]bool
	// Rest is what later batches have to change.
	Rest Remainder
	// Whole describes all the batches together.
	Whole Grace
}

// WithRest returns the change with the images and resources of the later batches added, for a dry run.
func (c Change) WithRest() Change {
	if c.Batch != nil {
		c.Images = merged(c.Images, c.Batch.Rest.Images)
		c.Resources = merged(c.Resources, c.Batch.Rest.Resources)
	}
	return c
}

func (c Change) changesEnv(container string) bool {
	if c.Batch == nil {
		return false
	}
	_, changes := c.Batch.Env[container]
	return changes
}

// merged returns a new map, in which over's entries win.
func merged[V string | LastStatus | corev1.ResourceRequirements](under, over map[string]V) map[string]V {
	all := make(map[string]V, len(under)+len(over))
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}

// annotations is the part of a patch for a pod's annotations. A nil value removes one.
type annotations map[string]*string

func setJSON[T State | Grace | map[string]alias](patch annotations, key string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("encoding annotation %s: %w", key, err)
	}
	patch[key] = new(string(data))
	return nil
}

func (a annotations) remove(pod *corev1.Pod, keys ...string) {
	for _, key := range keys {
		if _, found := pod.Annotations[key]; found {
			a[key] = nil
		}
	}
}

// describeBatch adds to patch the annotations in which OpenKruise describes an in-place update, since tools that were
// written for OpenKruise read them. previous is the record that w replaces.
func (w Write) describeBatch(patch annotations, pod *corev1.Pod, previous Record) error {
	switch {
	case w.Change.Batch != nil:
		patch.remove(pod, GraceAnnotation, oldName(GraceAnnotation), oldName(StateAnnotation), ImageAliasesAnnotation)
		var err error
		if aliased := aliasesAfter(pod, w.Change); len(aliased) > 0 {
			err = setJSON(patch, ImageAliasesAnnotation, aliased)
		}
		return errors.Join(err, setJSON(patch, StateAnnotation, w.stateAfter(pod)))
	case w.Upcoming.Batch != nil:
		return setJSON(patch, GraceAnnotation, w.Upcoming.Batch.Whole)
	// The drain was cancelled. A grace annotation for another revision is not this rollout's, and stays.
	case previous.Draining && !w.Record.Draining && ReadGrace(pod).Revision == previous.Revision:
		patch.remove(pod, GraceAnnotation)
	}
	return nil
}

// stateAfter returns the value of StateAnnotation once this write's batch has been applied.
func (w Write) stateAfter(pod *corev1.Pod) State {
	batch, state := w.Change.Batch, ReadState(pod)
	if !w.continues || state.Revision != w.Record.Revision {
		state = State{Revision: w.Record.Revision, UpdateTimestamp: w.Record.At}
	}
	state.UpdateImages = state.UpdateImages || len(batch.Whole.Images) > 0
	state.UpdateResources = state.UpdateResources || len(batch.Whole.Resources) > 0
	state.UpdateEnvFromMetadata = state.UpdateEnvFromMetadata || batch.Whole.UpdateEnvFromMetadata
	state.Remainder = batch.Rest
	for name := range w.Change.Images {
		last := map[string]LastStatus{name: {ImageID: w.Record.Containers.Of(name).ImageID}}
		state.LastContainerStatuses = merged(state.LastContainerStatuses, last)
	}
	if len(batch.Containers) > 0 {
		written := BatchRecord{Timestamp: w.Record.At, Containers: batch.Containers}
		state.Batches = append(slices.Clip(state.Batches), written)
	}
	return state
}
