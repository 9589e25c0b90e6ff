package bench

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/user"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// addBystanders adds an idle SidecarSet and InPlaceRollout with one pod, so that the measurement of requests at rest
// covers them too. The tests watch for only seconds, and would miss slow polling.
func (c *cluster) addBystanders(ctx context.Context) error {
	const name = "bystanders"
	meta, pod, set := metav1.ObjectMeta{Namespace: name, Name: app}, newPod(""), newSet(name)
	rollout := &refit.InPlaceRollout{
		ObjectMeta: meta,
		Spec:       refit.InPlaceRolloutSpec{TargetRef: refit.TargetReference{Kind: "Deployment", Name: app}},
	}
	err := errors.Join(
		c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}),
		c.Create(ctx, set),
		c.awaitSets(ctx, 1),
	)
	if err != nil {
		return err
	}
	err = errors.Join(
		c.Create(ctx, rollout),
		c.Create(ctx, &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: pod.Labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec},
		}}),
	)
	if err != nil {
		return err
	}
	return user.Await(ctx, func(ctx context.Context) error {
		err := errors.Join(
			c.Get(ctx, client.ObjectKeyFromObject(set), set),
			c.Get(ctx, client.ObjectKeyFromObject(rollout), rollout),
		)
		if err != nil {
			return err
		}
		if set.Status.Phase != refit.PhaseComplete || set.Status.UpdatedReadyPods != 1 ||
			rollout.Status.Phase != refit.PhaseComplete {
			return fmt.Errorf("the set is %s with %d pods ready, and the rollout is %s",
				set.Status.Phase, set.Status.UpdatedReadyPods, rollout.Status.Phase)
		}
		return nil
	})
}
