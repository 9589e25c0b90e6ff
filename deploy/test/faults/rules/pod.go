package rules

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

const readinessGate = "InPlaceUpdateReady"

// pod is the latest version of a pod, with what its earlier versions have shown.
type pod struct {
	*corev1.Pod
	// restarting has the containers that got a new image and have not been seen ready on it. For a while after the
	// change, a container's status still describes the old instance, so Ready alone cannot be trusted.
	restarting map[string]instance
	// given counts each container's changes of image.
	given map[string]int
	// served is set once the pod has been up.
	served bool
	// taken is set from when someone takes the pod down until it is up again. A pod that fails by itself is not
	// taken.
	taken bool
	// knownFailures has the pods that the PodDisruptionBudget showed as failed when this one was reserved in it.
	knownFailures []*pod
	// reservedWhileStarting is set while the pod has a reservation from before it first served. The PodDisruptionBudget
	// has then never counted it as healthy.
	reservedWhileStarting bool
}

// instance identifies a container from one start to its next restart.
type instance struct{ id, image string }

func newPod(object *corev1.Pod) *pod {
	p := &pod{Pod: object, restarting: map[string]instance{}, given: map[string]int{}}
	p.served = p.up()
	return p
}

// advance moves to the next version. It returns the containers that got another image, and whether
// this is the write that took the pod down.
func (p *pod) advance(next *corev1.Pod) (changed []string, took bool) {
	wasUp := p.up()
	for _, container := range next.Spec.Containers {
		old := p.image(container.Name)
		if old == container.Image {
			continue
		}
		changed = append(changed, container.Name)
		p.given[container.Name]++
		id := p.status(container.Name).ContainerID
		if earlier, found := p.restarting[container.Name]; !found || earlier.id != id {
			p.restarting[container.Name] = instance{id: id, image: old}
		}
	}
	p.Pod = next
	for name, old := range p.restarting {
		status := p.status(name)
		revertedInTime := p.image(name) == old.image && p.Status.ObservedGeneration >= p.Generation
		if status.Ready && status.State.Running != nil && (status.ContainerID != old.id || revertedInTime) {
			delete(p.restarting, name)
		}
	}
	took = wasUp && !p.up() && (len(changed) > 0 || p.drained() || p.DeletionTimestamp != nil)
	p.taken = !p.up() && (p.taken || took)
	p.served = p.served || p.up()
	return changed, took
}

func (p *pod) up() bool {
	return p.DeletionTimestamp == nil && len(p.restarting) == 0 && !p.drained() &&
		p.condition(corev1.PodReady) == corev1.ConditionTrue
}

// serving is like up, but also counts a pod that has failed by itself.
func (p *pod) serving() bool { return p.served && !p.taken && p.DeletionTimestamp == nil }

// failed reports whether the pod is down, and nobody took it down.
func (p *pod) failed() bool { return p.serving() && !p.up() }

func (p *pod) drained() bool { return p.condition(readinessGate) == corev1.ConditionFalse }

func (p *pod) condition(kind corev1.PodConditionType) corev1.ConditionStatus {
	for _, condition := range p.Status.Conditions {
		if condition.Type == kind {
			return condition.Status
		}
	}
	return corev1.ConditionUnknown
}

func (p *pod) image(container string) string { return imagesOf(p.Spec.Containers)[container] }

func (p *pod) status(container string) corev1.ContainerStatus {
	i := slices.IndexFunc(p.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.Name == container })
	if i >= 0 {
		return p.Status.ContainerStatuses[i]
	}
	return corev1.ContainerStatus{}
}

// restartingFor reports whether one of the rollout's containers is restarting.
func (p *pod) restartingFor(r *rollout) bool {
	for name := range p.restarting {
		if r.owns(name) {
			return true
		}
	}
	return false
}

func imagesOf(containers []corev1.Container) map[string]string {
	images := map[string]string{}
	for _, container := range containers {
		images[container.Name] = container.Image
	}
	return images
}
