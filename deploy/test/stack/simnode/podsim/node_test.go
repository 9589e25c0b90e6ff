package podsim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/deploy/test/stack/simnode/podsim"
)

// node steps one pod on a clock of its own, only when the pod changes or asks to be woken, and
// keeps a transcript of the statuses that come out.
type node struct {
	*testing.T
	pod        *corev1.Pod
	last       podsim.Result
	epoch, now time.Time
	lines      []string
	previous   string
}

func timings() podsim.Timings {
	return podsim.Timings{
		Notice: time.Second, Stop: 2 * time.Second, Start: time.Second, Probe: time.Second, Run: 3 * time.Second,
		Relapse: 5 * time.Second, BackOff: 10 * time.Second, MaxBackOff: 20 * time.Second,
	}
}

func noConfigMaps(string) *corev1.ConfigMap { return nil }

func app(name, image string) corev1.Container { return corev1.Container{Name: name, Image: image} }

func probed(c corev1.Container, delay int32) corev1.Container {
	c.ReadinessProbe = &corev1.Probe{InitialDelaySeconds: delay}
	return c
}

func sidecar(c corev1.Container) corev1.Container {
	c.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	return c
}

func specOf(containers ...corev1.Container) corev1.PodSpec {
	return corev1.PodSpec{Containers: containers}
}

func bind(t *testing.T, spec corev1.PodSpec) *node {
	t.Helper()
	epoch := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	n := &node{T: t, epoch: epoch, now: epoch, pod: &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "pod", UID: "uid", Generation: 1}, Spec: spec,
	}}
	n.last.State = podsim.NewState("198.18.0.9", "198.18.0.1", epoch)
	n.step()
	return n
}

// settled returns a pod that has long been running, with the transcript and its clock at zero.
func settled(t *testing.T, spec corev1.PodSpec) *node {
	t.Helper()
	n := bind(t, spec)
	n.elapse(100)
	n.epoch, n.lines = n.now, nil
	return n
}

// step also checks that Step is pure, and that a status it has just asked for gives it no more to do.
func (n *node) step() {
	n.Helper()
	original := n.pod.DeepCopy()
	result := podsim.Step(n.pod, noConfigMaps, n.last.State, timings(), n.now)
	again := podsim.Step(n.pod, noConfigMaps, n.last.State, timings(), n.now)
	if diff := cmp.Diff(original, n.pod) + cmp.Diff(result.Status, again.Status); diff != "" {
		n.Fatalf("Step changed its arguments:\n%s", diff)
	}
	n.last, n.pod.Status = result, result.Status
	diff := cmp.Diff(result.Status, podsim.Step(n.pod, noConfigMaps, result.State, timings(), n.now).Status)
	if diff != "" {
		n.Fatalf("writing the status led to another:\n%s", diff)
	}
	if line := describe(n.pod); n.pod.Status.Phase != "" && line != n.previous {
		n.previous = line
		n.lines = append(n.lines, fmt.Sprintf("%gs %s", n.now.Sub(n.epoch).Seconds(), line))
	}
}

func (n *node) elapse(seconds float64) {
	n.Helper()
	end := n.now.Add(time.Duration(seconds * float64(time.Second)))
	for !n.last.Wake.IsZero() && !n.last.Wake.After(end) {
		n.now = n.last.Wake
		n.step()
	}
	n.now = end
}

func (n *node) edit(change func(*corev1.PodSpec)) {
	n.Helper()
	change(&n.pod.Spec)
	n.pod.Generation++
	n.step()
}

func (n *node) setImage(image string) {
	n.Helper()
	n.edit(func(spec *corev1.PodSpec) { spec.Containers[0].Image = image })
}

func (n *node) status() corev1.ContainerStatus { return n.pod.Status.ContainerStatuses[0] }

func (n *node) expect(lines ...string) {
	n.Helper()
	if diff := cmp.Diff(lines, n.lines); diff != "" {
		n.Errorf("transcript (-want +got):\n%s", diff)
	}
	n.lines = nil
}

func (n *node) expectRest() {
	n.Helper()
	if !n.last.Wake.IsZero() {
		n.Errorf("the pod wants waking at %s; want never", n.last.Wake.Sub(n.epoch))
	}
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}

// describe gives the observed generation, the phase or Ready, and name#restarts=state for each container.
func describe(pod *corev1.Pod) string {
	words := []string{fmt.Sprintf("g%d", pod.Status.ObservedGeneration), string(pod.Status.Phase)}
	if condition(pod, corev1.PodReady).Status == corev1.ConditionTrue {
		words[1] = "Ready"
	}
	for _, s := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		state := "running"
		switch {
		case s.State.Waiting != nil:
			state = s.State.Waiting.Reason
		case s.State.Terminated != nil:
			state = s.State.Terminated.Reason
		case s.Ready:
			state = "ready"
		}
		words = append(words, fmt.Sprintf("%s#%d=%s", s.Name, s.RestartCount, state))
	}
	return strings.Join(words, " ")
}
