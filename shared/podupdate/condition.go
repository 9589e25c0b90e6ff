package podupdate

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/patches"
	"refit.dev/shared/podhealth"
)

// SetCondition patches the given conditions of a pod, and leaves its other conditions as they are. It fails with a
// conflict if the pod has changed since it was read.
func SetCondition(
	ctx context.Context,
	writer client.StatusClient,
	pod *corev1.Pod,
	conditions ...corev1.PodCondition,
) error {
	next := pod.DeepCopy()
	for _, condition := range conditions {
		if current := podhealth.Condition(next, condition.Type); current != nil {
			*current = condition
		} else {
			next.Status.Conditions = append(next.Status.Conditions, condition)
		}
	}
	return writer.Status().Patch(ctx, next, patches.StrategicIfUnchanged(pod))
}
