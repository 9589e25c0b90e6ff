package podchange

import (
	"encoding/json"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"refit.dev/shared/launchorder"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/templatediff"
)

// nextBatch returns the change that can be made now, with a record of what remains for later batches.
func (w *work) nextBatch() podupdate.Change {
	members, awaited := w.choose()
	batch := &podupdate.Batch{Containers: sets.List(members), Aliased: map[string]bool{}}
	now := w.describe(members.Has)
	whole := w.describe(func(string) bool { return true })
	batch.Env = now.Metadata
	batch.Rest = w.describe(func(name string) bool { return !members.Has(name) })
	batch.Whole = podupdate.Grace{
		Images: whole.Images, Metadata: whole.Metadata, Resources: whole.Resources,
		MetadataPatch: w.unreadMetadata(), UpdateEnvFromMetadata: len(whole.Metadata) > 0,
	}
	change := podupdate.Change{
		Images: now.Images, Resources: now.Resources, Labels: map[string]string{}, Annotations: map[string]string{},
		More: !batch.Rest.Empty(), Batch: batch,
	}
	if change.More {
		batch.Rest.PreCheck.Ready = awaited
	}
	for name := range members {
		if t := w.containers[name]; t.respelled {
			change.Images[name] = t.image
			batch.Aliased[name] = true
		}
	}
	for key, value := range w.values {
		// A key waits for the batch of the containers that read it. Written sooner, it would reach a container that
		// happened to restart before its turn.
		if !members.HasAll(w.readers(key)...) {
			continue
		}
		switch {
		case key.Label && value != nil:
			change.Labels[key.Name] = *value
		case key.Label:
			change.RemoveLabels = append(change.RemoveLabels, key.Name)
		case value != nil:
			change.Annotations[key.Name] = *value
		default:
			change.RemoveAnnotations = append(change.RemoveAnnotations, key.Name)
		}
	}
	return change
}

// choose returns the containers of the next batch, and those that must be ready before the batch after it. Containers
// restart in the pod's launch order, so a batch has those with the highest remaining launch priority. Containers that
// have no priority, or do not restart, join the first batch.
func (w *work) choose() (members sets.Set[string], awaited []string) {
	ranks := launchorder.Ranks(w.pod)
	top := math.MinInt
	ordered := func(name string) bool {
		_, ranked := ranks[name]
		return ranked && w.restarts(name)
	}
	for name := range w.containers {
		if ordered(name) {
			top = max(top, ranks[name])
		}
	}
	members = sets.New[string]()
	for name := range w.containers {
		if !ordered(name) || ranks[name] == top {
			w.join(members, name)
		}
	}
	// The containers of an earlier batch may still be starting, even one for another revision. Wait for those that come
	// before this batch in the launch order.
	starting := slices.DeleteFunc(slices.Clone(w.awaited), func(name string) bool {
		rank, ranked := ranks[name]
		comesFirst := top != math.MinInt && (!ranked || rank > top)
		status := podhealth.ContainerStatus(w.pod, name)
		return !comesFirst || status == nil || status.Ready || members.Has(name)
	})
	if len(starting) > 0 || slices.ContainsFunc(members.UnsortedList(), w.beingCreated) {
		return nil, starting
	}
	return members, sets.List(members)
}

// join adds a container to a batch, with every container that reads one of the same changed keys. A label or annotation
// has one value for the whole pod, so its readers have to change together.
func (w *work) join(members sets.Set[string], name string) {
	if members.Has(name) {
		return
	}
	members.Insert(name)
	for _, key := range w.containers[name].reads {
		for _, reader := range w.readers(key) {
			w.join(members, reader)
		}
	}
}

// readers lists the containers whose environment changes with a key.
func (w *work) readers(key templatediff.Key) []string {
	return slices.DeleteFunc(
		slices.Collect(maps.Keys(w.containers)),
		func(name string) bool { return !slices.Contains(w.containers[name].reads, key) },
	)
}

// restarts reports whether the update restarts a container. It is false for one that has never run, which its launch
// barrier still keeps in order.
func (w *work) restarts(name string) bool {
	t, status := w.containers[name], podhealth.ContainerStatus(w.pod, name)
	return status != nil && status.ContainerID != "" &&
		(t.image != "" || len(t.reads) > 0 || podupdate.ResizeRestarts(podupdate.Container(w.pod, name), t.resources))
}

// beingCreated reports whether a container is about to start with environment variables that it is too late to change.
// The kubelet uses the pod as it was before the image pull began, and the pod's status does not show which values it
// used. So the update waits for the container to start, and then restarts it like any other.
func (w *work) beingCreated(name string) bool {
	if t := w.containers[name]; t.image != "" || len(t.reads) == 0 || w.pod.Spec.NodeName == "" {
		return false
	}
	status := podhealth.ContainerStatus(w.pod, name)
	initialized := podhealth.Condition(w.pod, corev1.PodInitialized)
	if status == nil || status.State.Waiting == nil {
		return status == nil
	}
	reason := status.State.Waiting.Reason
	return reason == "ContainerCreating" ||
		(reason == "PodInitializing" && initialized != nil && initialized.Status == corev1.ConditionTrue)
}

// describe returns the chosen containers' tasks in the format of OpenKruise's annotations. That format cannot express
// the removal of a key, so a removed key appears with an empty value.
func (w *work) describe(chosen func(name string) bool) podupdate.Remainder {
	part := podupdate.Remainder{
		Images:    map[string]string{},
		Metadata:  map[string]metav1.ObjectMeta{},
		Resources: map[string]corev1.ResourceRequirements{},
	}
	for name, t := range w.containers {
		if !chosen(name) {
			continue
		}
		if t.image != "" && !t.respelled {
			part.Images[name] = t.image
		}
		if t.resizes() {
			part.Resources[name] = t.resources
		}
		var meta metav1.ObjectMeta
		for _, key := range t.reads {
			key.Set(&meta, w.value(key))
			part.Metadata[name] = meta
		}
	}
	return part
}

// unreadMetadata returns a merge patch with the labels and annotations that no container reads, or nil if there are
// none.
func (w *work) unreadMetadata() []byte {
	fields := map[string]map[string]*string{}
	for key, value := range w.values {
		field := "annotations"
		if key.Label {
			field = "labels"
		}
		if len(w.readers(key)) > 0 {
			continue
		}
		if fields[field] == nil {
			fields[field] = map[string]*string{}
		}
		fields[field][key.Name] = value
	}
	if len(fields) == 0 {
		return nil
	}
	// Maps of strings always encode.
	data, _ := json.Marshal(map[string]map[string]map[string]*string{"metadata": fields})
	return data
}
