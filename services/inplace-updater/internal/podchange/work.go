package podchange

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/templatediff"
)

// work is all that one pod needs to reach a revision.
type work struct {
	pod      *corev1.Pod
	obstacle string
	// values holds the labels and annotations that change. A nil value removes one.
	values     map[templatediff.Key]*string
	containers map[string]task
	// awaited names the containers of an earlier batch that had to be ready before the next.
	awaited []string
}

// task is what one container needs.
type task struct {
	// image is empty if it stays. If respelled is set, it names the image that already runs.
	image     string
	respelled bool
	resources corev1.ResourceRequirements
	// reads lists the keys that change the container's env.
	reads []templatediff.Key
}

func (t task) resizes() bool { return len(t.resources.Requests)+len(t.resources.Limits) > 0 }

// work compares the fields in scope with the template. It visits only the template's containers, so
// injected ones are left alone.
func (s scope) work(pod *corev1.Pod, to *corev1.PodTemplateSpec, unfinished unfinished) work {
	w := work{pod: pod, values: map[templatediff.Key]*string{}, containers: map[string]task{}, awaited: unfinished.awaited}
	for key := range s.keys {
		have, present := key.In(&pod.ObjectMeta)
		if want, wanted := key.In(&to.ObjectMeta); wanted && (!present || have != want) {
			w.values[key] = &want
		} else if present && !wanted {
			w.values[key] = nil
		}
	}
	sizes := map[string]corev1.ResourceRequirements{}
	for _, want := range LongRunning(to) {
		have := podupdate.Container(pod, want.Name)
		if have == nil {
			continue
		}
		t := task{resources: s.resize(have, &want), reads: w.changedEnv(have)}
		if s.images.Has(want.Name) && want.Image != have.Image && want.Image != podupdate.GivenImage(pod, want.Name) {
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
	if len(sizes) > 0 && !podupdate.KeepsClass(pod, sizes) {
		w.obstacle = "the new resources would change the pod's quality-of-service class"
	}
	return w
}

// changedEnv allows for a missing key reading as empty.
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

// refresh gets new env into a container whose image stays. One that is not running will read it when it
// starts, but after a crash that may be minutes away, and another spelling ends the back-off.
func (w *work) refresh(t *task, name string, records podupdate.Records) {
	status := podhealth.ContainerStatus(w.pod, name)
	if status == nil || (status.State.Waiting != nil && status.State.Waiting.Reason != "CrashLoopBackOff") {
		return
	}
	if image, possible := podupdate.Respell(w.pod, records, name); possible {
		t.image, t.respelled = image, true
	} else if status.State.Running != nil {
		w.obstacle = fmt.Sprintf(
			"container %s has to restart to read %s, and its node reports no digest for its image",
			name,
			t.reads[0],
		)
	}
}
