package kubeletcheck

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The example images, and the names of the containers that run them.
const (
	shop  = "shop"
	proxy = "proxy"
)

func repository(name string) string { return "refit.local/examples/" + name }
func image(name, tag string) string { return repository(name) + ":" + tag }

func container(name, tag string) corev1.Container {
	port := int32(8080)
	if name == proxy {
		port = 8081
	}
	return corev1.Container{Name: name, Image: image(name, tag), ReadinessProbe: &corev1.Probe{
		ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(port)}},
		PeriodSeconds: 1,
		// A busy machine must not make a healthy container unready.
		TimeoutSeconds: 10, FailureThreshold: 30,
	}}
}

// slowToStop makes a container slow to stop, so that a check can act while the kubelet is busy with it.
func slowToStop(c corev1.Container) corev1.Container {
	c.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 5}}}
	return c
}

func podOf(containers ...corev1.Container) *corev1.Pod {
	return &corev1.Pod{Spec: corev1.PodSpec{Containers: containers}}
}

func statuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

func statusOf(pod *corev1.Pod, name string) corev1.ContainerStatus {
	for _, status := range statuses(pod) {
		if status.Name == name {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

func conditionOf(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

func holds(pod *corev1.Pod, kind corev1.PodConditionType) bool {
	return conditionOf(pod, kind).Status == corev1.ConditionTrue
}

func ready(pod *corev1.Pod) bool { return holds(pod, corev1.PodReady) }

func observed(changed *corev1.Pod) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return pod.Status.ObservedGeneration >= changed.Generation }
}

func shopWaitsFor(reason string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		waiting := statusOf(pod, shop).State.Waiting
		return waiting != nil && waiting.Reason == reason
	}
}

// replaced returns a condition that is true once the named container has a new ID and the pod is ready.
func replaced(before *corev1.Pod, name string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		status := statusOf(pod, name)
		return status.ContainerID != statusOf(before, name).ContainerID && status.State.Running != nil && status.Ready &&
			ready(pod)
	}
}

// summary is one line of a pod's history.
func summary(pod *corev1.Pod) string {
	var line strings.Builder
	fmt.Fprintf(&line, "generation=%d observed=%d %s ready=%t",
		pod.Generation, pod.Status.ObservedGeneration, pod.Status.Phase, ready(pod))
	for _, s := range statuses(pod) {
		fmt.Fprintf(&line, " | %s %s ready=%t restarts=%d last=%s image=%s id=%s imageID=%s",
			s.Name, describe(s.State), s.Ready, s.RestartCount, describe(s.LastTerminationState), ending(s.Image),
			ending(s.ContainerID), ending(s.ImageID))
	}
	return line.String()
}

func describe(state corev1.ContainerState) string {
	switch {
	case state.Running != nil:
		return "running"
	case state.Waiting != nil:
		return "waiting(" + state.Waiting.Reason + ")"
	case state.Terminated != nil:
		return fmt.Sprintf("terminated(%s,%d)", state.Terminated.Reason, state.Terminated.ExitCode)
	default:
		return "none"
	}
}

func ending(text string) string {
	text = text[strings.LastIndex(text, "/")+1:]
	return text[max(0, len(text)-15):]
}
