package plan

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podhealth"
)

// A new pod may need what an old one has: its place under an anti-affinity rule, its quota, its host port or its
// volume. It is then "unplaceable" until an old pod is deleted, and a rollout that only surged would wait for ever.
const (
	// unschedulableFor gives the scheduler time to try again, as it does when a pod that has just gone frees a node.
	unschedulableFor = 10 * time.Second
	// sandboxlessFor is longer than attaching a volume usually takes.
	sandboxlessFor = time.Minute
)

// countUnplaceable counts the new pods that cannot be created, scheduled or given a sandbox.
func (p *replacePlanner) countUnplaceable() (count int) {
	if p.limits.CreateRefused && p.Goal.Newest() == p.Input.Desired {
		count++
	}
	for _, pod := range p.onNewest {
		stuckAt, waiting := awaitsPlacement(pod.Pod)
		if !waiting {
			continue
		}
		p.plan.Replacement.WakeAt = p.Cluster.Sooner(p.plan.Replacement.WakeAt, stuckAt)
		count += oneIf(!stuckAt.After(p.Cluster.Now))
	}
	return count
}

// awaitsPlacement reports whether a pod has no node or no sandbox yet, and from when it counts as unplaceable. A pod
// whose image cannot be pulled has both, so a bad image never costs an old pod.
func awaitsPlacement(pod *corev1.Pod) (stuckAt time.Time, waiting bool) {
	scheduled := podhealth.Condition(pod, corev1.PodScheduled)
	if scheduled != nil && scheduled.Reason == corev1.PodReasonUnschedulable {
		return pod.CreationTimestamp.Add(unschedulableFor), true
	}
	sandbox := podhealth.Condition(pod, corev1.PodReadyToStartContainers)
	if pod.Status.Phase == corev1.PodPending && sandbox != nil && sandbox.Status == corev1.ConditionFalse {
		return sandbox.LastTransitionTime.Add(sandboxlessFor), true
	}
	return time.Time{}, false
}
