package podchange

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/templatediff"
)

// work is everything that has to change in one pod for it to run a revision.
type work struct {
	pod      *corev1.Pod
	obstacle string
	// values has the labels and annotations that change. A nil value removes the key.
	values     map[templatediff.Key]*string
	containers map[string]task
	// awaited names the containers of an earlier batch that had to be ready before the next.
	awaited []string
}

// task is what has to change in one container.
type task struct {
	// image is the new image, or empty if the image stays.
	image string
	// respelled is set if image is only another name for the image that already runs. The kubelet restarts a container
	// when its image field changes, which is how a container is made to read new environment variables.
	respelled bool
	resources corev1.ResourceRequirements
	// reads lists the changed labels and annotations that the container reads into environment variables.
	reads []templatediff.Key
}

func (t task) resizes() bool { return len(t.resources.Requests)+len(t.resources.Limits) > 0 }

// work compares the fields in scope with the template. It visits only the template's containers, so
// injected ones are left alone.
func (s scope) work(pod *corev1.Pod, to *corev1.PodTemplateSpec, unfinished unfinished) work {
	w := work{pod: pod, containers: map[string]task{}, awaited: unfinished.awaited}
	w.values = s.changedKeys(pod, to)
	sizes := map[string]corev1.ResourceRequirements{}
	for _, want := range LongRunning(to) {
		have := podupdate.Container(pod, want.Name)
		if have == nil {
			continue
		}
		t := task{resources: s.resize(have, &want), reads: w.changedEnv(have)}
		newImage := want.Image != have.Image && want.Image != podupdate.OriginalImage(pod, want.Name)
		if s.images.Has(want.Name) && newImage {
			t.image = want.Image
		} else if len(t.reads) > 0 {
			w.refresh(&t, want.Name, unfinished.records)
		}
		if t.resizes() {
			sizes[want.Name] = t.resources
		}
		if t.image != "" || t.resizes() || len(t.reads) > 0 {
			w.containers[want.Name] = t
		}
	}
	// Admission may have given the pod other containers or values than its template has.
	if len(sizes) > 0 && !podupdate.KeepsQoSClass(pod, sizes) {
		w.obstacle = "the new resources would change the pod's quality-of-service class"
	}
	return w
}

// changedKeys returns the labels and annotations in scope in which a pod differs from a template.
func (s scope) changedKeys(pod *corev1.Pod, to *corev1.PodTemplateSpec) map[templatediff.Key]*string {
	values := map[templatediff.Key]*string{}
	for key := range s.keys {
		have, present := key.In(&pod.ObjectMeta)
		want, wanted := key.In(&to.ObjectMeta)
		if wanted && (!present || have != want) {
			values[key] = &want
		} else if present && !wanted {
			values[key] = nil
		}
	}
	return values
}

// changedEnv lists the keys that change a container's environment. A missing key reads as empty, so adding or removing
// an empty value changes nothing.
func (w *work) changedEnv(container *corev1.Container) []templatediff.Key {
	return slices.DeleteFunc(templatediff.Reads(container), func(key templatediff.Key) bool {
		have, _ := key.In(&w.pod.ObjectMeta)
		_, changes := w.values[key]
		return !changes || have == w.value(key)
	})
}

func (w *work) value(key templatediff.Key) string {
	if value := w.values[key]; value != nil {
		return *value
	}
	return ""
}

// refresh restarts a container whose image stays, so that it reads new environment variables. A container that is
// waiting to start will read them anyway. The exception is CrashLoopBackOff, where the next start may be minutes away,
// and a respelled image ends the back-off.
func (w *work) refresh(t *task, name string, records podupdate.Records) {
	status := podhealth.ContainerStatus(w.pod, name)
	if status == nil || (status.State.Waiting != nil && status.State.Waiting.Reason != "CrashLoopBackOff") {
		return
	}
	if image, possible := podupdate.ImageAlias(w.pod, records, name); possible {
		t.image, t.respelled = image, true
	} else if status.State.Running != nil {
		w.obstacle = fmt.Sprintf(
			"container %s has to restart to read %s, and its node reports no digest for its image",
			name,
			t.reads[0],
		)
	}
}
