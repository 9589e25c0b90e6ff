package user

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Want is a state of a rollout to wait for.
type Want struct {
	Phase refit.RolloutPhase
	// Reason is that of the Ready condition. Empty accepts any.
	Reason string
	// Ready is how many pods there must be, all of them ready. Zero accepts any number.
	Ready int32
}

func (w Want) check(name string, status refit.RolloutStatus, current bool, pods, ready int32) error {
	condition := meta.FindStatusCondition(status.Conditions, refit.ConditionReady)
	switch {
	case !current || condition == nil:
		return fmt.Errorf("the status of %s is behind its spec", name)
	case status.Phase != w.Phase || (w.Reason != "" && condition.Reason != w.Reason):
		return fmt.Errorf("%s is %s (%s), not %s (%s): %s %v",
			name, status.Phase, condition.Reason, w.Phase, w.Reason, condition.Message, status.BlockedPods)
	case w.Ready > 0 && (pods != w.Ready || ready != w.Ready):
		return fmt.Errorf("%s has %d of %d pods ready, not %d", name, ready, pods, w.Ready)
	default:
		return nil
	}
}

// AwaitSidecarSet waits for a SidecarSet's status to describe its spec and be as wanted.
func (u *User) AwaitSidecarSet(ctx context.Context, name string, want Want) (*kruise.SidecarSet, error) {
	var set *kruise.SidecarSet
	err := Await(ctx, func(ctx context.Context) error {
		set = &kruise.SidecarSet{}
		if err := u.Get(ctx, client.ObjectKey{Name: name}, set); err != nil {
			return err
		}
		status := set.Status
		return want.check(
			"SidecarSet "+name,
			status.RolloutStatus,
			status.ObservedGeneration == set.Generation,
			status.MatchedPods,
			status.ReadyPods,
		)
	})
	return set, err
}

// AwaitRollout waits for an InPlaceRollout's status to describe its spec and its workload's, and be
// as wanted.
func (u *User) AwaitRollout(ctx context.Context, key client.ObjectKey, want Want) (*refit.InPlaceRollout, error) {
	var rollout *refit.InPlaceRollout
	err := Await(ctx, func(ctx context.Context) error {
		rollout = &refit.InPlaceRollout{}
		if err := u.Get(ctx, key, rollout); err != nil {
			return err
		}
		var target metav1.PartialObjectMetadata
		target.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(rollout.Spec.TargetRef.Kind))
		err := u.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: rollout.Spec.TargetRef.Name}, &target)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		status := rollout.Status
		current := status.ObservedGeneration == rollout.Generation &&
			(status.TargetGeneration == target.Generation || status.TargetGeneration == 0)
		return want.check("InPlaceRollout "+key.String(), status.RolloutStatus, current, status.Pods, status.ReadyPods)
	})
	return rollout, err
}

// Message returns what a rollout's Ready condition says.
func Message(status refit.RolloutStatus) string {
	if ready := meta.FindStatusCondition(status.Conditions, refit.ConditionReady); ready != nil {
		return ready.Message
	}
	return ""
}

// AwaitSidecars waits until the injector gives a sidecar to new pods that have these labels. A SidecarSet's status
// does not show that, because sidecar-upgrader writes it and the injector's cache may be stale.
func (u *User) AwaitSidecars(ctx context.Context, namespace string, labels map[string]string) error {
	return Await(ctx, func(ctx context.Context) error {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "probe", Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "probe", Image: "probe"}}},
		}
		err := u.Create(ctx, pod, client.DryRunAll)
		if err == nil && len(pod.Spec.InitContainers)+len(pod.Spec.Containers) == 1 {
			return fmt.Errorf("new pods with the labels %v get no sidecar", labels)
		}
		return err
	})
}

// AwaitReadinessGate waits until the injector gives a workload's new pods the readiness gate. An InPlaceRollout's
// status does not show that, because inplace-updater writes it and the injector's cache may be stale.
func (u *User) AwaitReadinessGate(ctx context.Context, namespace string, target refit.TargetReference) error {
	owner := metav1.OwnerReference{
		APIVersion: "apps/v1",
		Kind:       target.Kind,
		Name:       target.Name,
		UID:        "none",
		Controller: new(true),
	}
	if owner.Kind == "Deployment" {
		owner.Kind, owner.Name = "ReplicaSet", target.Name+"-hash"
	}
	return Await(ctx, func(ctx context.Context) error {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: namespace, Name: "probe", OwnerReferences: []metav1.OwnerReference{owner},
				Labels: map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: "hash"},
			},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "probe", Image: "probe"}}},
		}
		err := u.Create(ctx, pod, client.DryRunAll)
		if err == nil &&
			!slices.Contains(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: "InPlaceUpdateReady"}) {
			return fmt.Errorf("new pods of %s %s get no readiness gate", target.Kind, target.Name)
		}
		return err
	})
}
