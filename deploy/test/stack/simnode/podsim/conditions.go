package podsim

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// obstacle is why a condition is false. The zero value is none.
type obstacle struct{ reason, message string }

func (p *stepper) conditions() []corev1.PodCondition {
	containers := p.unreadyContainers()
	ready := containers
	if ready == (obstacle{}) {
		ready = p.closedGates()
	}
	initializing := p.initializing()
	conditions := []corev1.PodCondition{
		p.condition(corev1.PodReadyToStartContainers, p.hasSandbox() && !p.finished, obstacle{}),
		p.condition(corev1.PodInitialized, initializing == obstacle{}, initializing),
		p.condition(corev1.PodReady, ready == obstacle{}, ready),
		p.condition(corev1.ContainersReady, containers == obstacle{}, containers),
		p.condition(corev1.PodScheduled, true, obstacle{}),
	}
	if slices.ContainsFunc(p.work, func(t task) bool { return t.action == actionResize }) {
		conditions = append(conditions, p.condition(corev1.PodResizeInProgress, true, obstacle{}))
	}
	if p.unallocated != (obstacle{}) {
		conditions = append(conditions, p.condition(corev1.PodResizePending, true, p.unallocated))
	}
	return conditions
}

func (p *stepper) condition(kind corev1.PodConditionType, holds bool, why obstacle) corev1.PodCondition {
	condition := corev1.PodCondition{
		Type: kind, Status: corev1.ConditionFalse, Reason: why.reason, Message: why.message,
		ObservedGeneration: p.generation, LastTransitionTime: stamp(p.now),
	}
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	if last, found := find(p.report.Conditions, kind); found && last.Status == condition.Status {
		condition.LastTransitionTime = last.LastTransitionTime
	}
	return condition
}

func (p *stepper) initializing() obstacle {
	var names []string
	for _, m := range p.members {
		if !p.appsBegun() && !p.letsNextStart(m) {
			names = append(names, m.Name)
		}
	}
	if len(names) == 0 {
		return obstacle{}
	}
	return obstacle{"ContainersNotInitialized", fmt.Sprintf("containers with incomplete status: %v", names)}
}

func (p *stepper) unreadyContainers() obstacle {
	if p.finished && p.phase() == corev1.PodSucceeded {
		return obstacle{reason: "PodCompleted"}
	}
	if p.finished {
		return obstacle{reason: "PodFailed"}
	}
	var names []string
	for _, m := range p.members {
		if m.role != roleInit && !p.ready(m) {
			names = append(names, m.Name)
		}
	}
	if len(names) == 0 {
		return obstacle{}
	}
	return obstacle{"ContainersNotReady", fmt.Sprintf("containers with unready status: %v", names)}
}

func (p *stepper) closedGates() obstacle {
	var messages []string
	for _, gate := range p.pod.Spec.ReadinessGates {
		switch condition, found := find(p.pod.Status.Conditions, gate.ConditionType); {
		case !found:
			messages = append(
				messages,
				fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.", gate.ConditionType),
			)
		case condition.Status != corev1.ConditionTrue:
			messages = append(
				messages,
				fmt.Sprintf("the status of pod readiness gate %q is not \"True\", but %s", gate.ConditionType, condition.Status),
			)
		}
	}
	if len(messages) == 0 {
		return obstacle{}
	}
	return obstacle{"ReadinessGatesNotReady", strings.Join(messages, ", ")}
}

func find(conditions []corev1.PodCondition, kind corev1.PodConditionType) (corev1.PodCondition, bool) {
	for _, condition := range conditions {
		if condition.Type == kind {
			return condition, true
		}
	}
	return corev1.PodCondition{}, false
}

// mergeConditions replaces the conditions that the kubelet owns. It keeps their order, so that a mere reordering
// never causes a write.
func mergeConditions(stored, own []corev1.PodCondition) []corev1.PodCondition {
	var merged []corev1.PodCondition
	for _, condition := range stored {
		if update, found := find(own, condition.Type); found {
			merged = append(merged, update)
		} else if condition.Type != corev1.PodResizeInProgress && condition.Type != corev1.PodResizePending {
			merged = append(merged, condition)
		}
	}
	for _, condition := range own {
		if _, found := find(stored, condition.Type); !found {
			merged = append(merged, condition)
		}
	}
	return merged
}
