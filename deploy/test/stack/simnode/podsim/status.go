package podsim

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// stamp truncates a time as the API server does, so that a stored status compares equal to the one that was sent.
func stamp(t time.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second)) }

func (p *stepper) status() corev1.PodStatus {
	status := corev1.PodStatus{
		ObservedGeneration: p.generation,
		Phase:              p.phase(),
		StartTime:          new(stamp(p.admitted)),
		HostIP:             p.hostIP,
		HostIPs:            []corev1.HostIP{{IP: p.hostIP}},
	}
	if p.hasSandbox() {
		status.PodIP, status.PodIPs = p.podIP, []corev1.PodIP{{IP: p.podIP}}
	}
	if p.expired && p.finished {
		status.Reason, status.Message = "DeadlineExceeded", "Pod was active on the node longer than the specified deadline"
	}
	for _, m := range p.members {
		if m.role == roleApp {
			status.ContainerStatuses = append(status.ContainerStatuses, p.containerStatus(m))
		} else {
			status.InitContainerStatuses = append(status.InitContainerStatuses, p.containerStatus(m))
		}
	}
	// Init containers keep the spec's order; the others do not.
	slices.SortFunc(status.ContainerStatuses, func(a, b corev1.ContainerStatus) int { return cmp.Compare(a.Name, b.Name) })
	status.Conditions = p.conditions()
	return status
}

// hasSandbox reports whether the first round's work, which includes the pod's network, is done.
func (p *stepper) hasSandbox() bool { return len(p.containers) > 0 }

func (p *stepper) phase() corev1.PodPhase {
	begun, succeeded := true, !p.expired
	for _, spec := range p.pod.Spec.Containers {
		run := p.containers[spec.Name].current
		begun = begun && run.id != ""
		succeeded = succeeded && run.succeeded()
	}
	switch {
	case p.finished && succeeded:
		return corev1.PodSucceeded
	case p.finished:
		return corev1.PodFailed
	case p.stopping:
		return cmp.Or(p.report.Phase, corev1.PodPending)
	case begun:
		return corev1.PodRunning
	default:
		return corev1.PodPending
	}
}

func (p *stepper) containerStatus(m member) corev1.ContainerStatus {
	c := p.containers[m.Name]
	run := c.current
	status := corev1.ContainerStatus{
		Name:    m.Name,
		Image:   m.Image,
		Ready:   p.ready(m),
		Started: new(run.running() && reached(run.startedAt, p.now)),
	}
	// While the next run waits, all of this still describes the last one.
	if run.id != "" {
		status.ContainerID, status.RestartCount = run.id, run.attempt
		status.Image, status.ImageID = run.image.name, run.image.id
		status.Resources, status.AllocatedResources = &run.resources, m.Resources.Requests
	}
	switch {
	case c.waiting != nil:
		status.State.Waiting, status.LastTerminationState = c.waiting, run.state()
	case run.id != "":
		status.State, status.LastTerminationState = run.state(), c.previous.state()
	case len(p.pod.Spec.InitContainers) > 0:
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "PodInitializing"}
	default:
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
	}
	return status
}

func (p *stepper) ready(m member) bool {
	run := p.containers[m.Name].current
	if m.role == roleInit {
		return run.succeeded()
	}
	return run.running() && reached(run.readyAt, p.now)
}

func (i instance) state() corev1.ContainerState {
	switch {
	case i.running():
		return corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: stamp(i.began)}}
	case i.exited():
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
			ContainerID: i.id, ExitCode: i.exitCode, Reason: i.reason, Message: i.message,
			StartedAt: stamp(i.began), FinishedAt: stamp(i.ended),
		}}
	default:
		return corev1.ContainerState{}
	}
}

// merge lays the node's report over a stored status.
func merge(stored, report corev1.PodStatus) corev1.PodStatus {
	merged := stored
	if report.Phase != "" {
		merged.ObservedGeneration, merged.Phase, merged.StartTime = report.ObservedGeneration, report.Phase, report.StartTime
		merged.Reason, merged.Message = report.Reason, report.Message
		merged.HostIP, merged.HostIPs = report.HostIP, report.HostIPs
		merged.PodIP, merged.PodIPs = report.PodIP, report.PodIPs
		merged.InitContainerStatuses, merged.ContainerStatuses = report.InitContainerStatuses, report.ContainerStatuses
		merged.Conditions = mergeConditions(stored.Conditions, report.Conditions)
	}
	return *merged.DeepCopy()
}
