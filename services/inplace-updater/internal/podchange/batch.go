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

// nextBatch returns as much of the work as can be done now, with a note of the rest.
func (w *work) nextBatch() podupdate.Change {
	members, awaited := w.choose()
	batch := &podupdate.Batch{Containers: sets.List(members), Respelled: map[string]bool{}}
	now, whole := w.describe(members.Has), w.describe(func(string) bool { return true })
	batch.Env, batch.Rest = now.Metadata, w.describe(func(name string) bool { return !members.Has(name) })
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
			change.Images[name], batch.Respelled[name] = t.image, true
		}
	}
	for key, value := range w.values {
		switch {
		// Written sooner, it would reach a container that happened to restart before its turn.
		case !members.HasAll(w.readers(key)...):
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

// choose returns the containers of the next batch, and those that the batch after it waits for. Of the
// containers that restart, a batch has those with the highest launch priority.
func (w *work) choose() (members sets.Set[string], awaited []string) {
	ranks, top := launchorder.Ranks(w.pod), math.MinInt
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
	// An earlier revision's batch may still be starting.
	starting := slices.DeleteFunc(slices.Clone(w.awaited), func(name string) bool {
		rank, ranked := ranks[name]
		status := podhealth.ContainerStatus(w.pod, name)
		return status == nil || status.Ready || members.Has(name) || top == math.MinInt || (ranked && rank <= top)
	})
	if len(starting) > 0 || slices.ContainsFunc(members.UnsortedList(), w.beingCreated) {
		return nil, starting
	}
	return members, sets.List(members)
}

// join adds a container, and all that share a changed key with it, since a key has one value a pod.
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

func (w *work) readers(key templatediff.Key) []string {
	return slices.DeleteFunc(
		slices.Collect(maps.Keys(w.containers)),
		func(name string) bool { return !slices.Contains(w.containers[name].reads, key) },
	)
}

// restarts is false for a container that has never run. Its barrier still keeps it in order.
func (w *work) restarts(name string) bool {
	t, status := w.containers[name], podhealth.ContainerStatus(w.pod, name)
	return status != nil && status.ContainerID != "" &&
		(t.image != "" || len(t.reads) > 0 || podupdate.ResizeRestarts(podupdate.Container(w.pod, name), t.resources))
}

// beingCreated reports whether a container is about to start with env that it is too late to change.
// The kubelet works from the pod as it was before it began to pull, and no later write tells whether
// it did. Such a container is left to start, and is then restarted like any other.
func (w *work) beingCreated(name string) bool {
	if t := w.containers[name]; t.image != "" || len(t.reads) == 0 || w.pod.Spec.NodeName == "" {
		return false
	}
	status, initialized := podhealth.ContainerStatus(w.pod, name), podhealth.Condition(w.pod, corev1.PodInitialized)
	if status == nil || status.State.Waiting == nil {
		return status == nil
	}
	reason := status.State.Waiting.Reason
	return reason == "ContainerCreating" ||
		(reason == "PodInitializing" && initialized != nil && initialized.Status == corev1.ConditionTrue)
}

// describe puts some containers' tasks in OpenKruise's terms, where a removed key can only read as empty.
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

// unreadMetadata returns a patch with the keys that feed no env, or nil if there are none.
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
